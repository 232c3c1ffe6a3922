"""One syntax, which means the same to a check, a sweep, a lemma and the eluder dimension."""

import pytest

import kwikcheck
from kwikcheck import UsageError
from kwikcheck.ranges import Span, parse_values
from kwikcheck.settings import parse_range


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" 0.1 ", "0.1"),
        ("max(1, 2)", "max(1, 2)"),
        ("(1 + x)*max(a, b)", "(1 + x)*max(a, b)"),
        ("(1)/2, max(1, 2)", ["(1)/2", "max(1, 2)"]),
        ("2,6,20", ["2", "6", "20"]),
        ("-1 .. 1e-400", Span("-1", "1e-400")),
        ("0...5", Span("0", ".5")),
        ("1..9:1e3:log", Span("1", "9", points=1000, spacing="log")),
        ("(0, min(1, 2)]", Span("0", "min(1, 2)", "(]")),
        ("[-∞, ∞)", Span("-inf", "inf", "[)")),
    ],
)
def test_what_text_means(text, expected):
    assert parse_values("x", text) == expected


@pytest.mark.parametrize("text", ["0.05..0.5", "1/20 .. 1/2", "[0.05, 1/2]", "5e-2..min(0.5, 1)"])
def test_a_range_is_the_same_everywhere(text):
    assert parse_range("eps", text) == (0.05, 0.5)
    assert kwikcheck.sweep("x", x=text).values[[0, -1]].tolist() == [0.05, 0.5]
    lemma = kwikcheck.check_inequality("x <= 1", x=text, points=10)
    assert lemma.facts["domain of x"] == "a number in [0.05, 0.5]"


def test_a_class_takes_arithmetic_as_a_bound_does():
    plain, computed = (kwikcheck.eluder("linear", eps=eps, settings={"dim": 2}) for eps in (0.25, "1/4"))
    assert computed.model_dump(exclude={"provenance", "seconds"}) == plain.model_dump(
        exclude={"provenance", "seconds"}
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [(2, (2, 2)), ("2", (2, 2)), ([2], (2, 2)), ((1, "3"), (1, 3)), ("1..1e2", (1, 100))],
)
def test_a_whole_setting_gives_whole_ends(given, expected):
    ends = parse_range("dim", given)
    assert ends == expected and all(type(end) is int for end in ends)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        *(
            (it, "a number or a range")
            for it in ("", "two", "1..", "1..2..3", "1,2", "(1, 3]", "1..3:5", "1/0", None, [], (1, 2, 3))
        ),
        ("3..1", "backwards"),
        ("1.5", "whole"),
        ("0..3", "from 1 to 200"),
        ("nan", "from 1 to 200"),
    ],
)
def test_a_bad_setting_names_its_cause(given, cause):
    with pytest.raises(UsageError, match=f"dim .*{cause}"):
        parse_range("dim", given)


def test_each_reader_refuses_what_it_cannot_honour():
    with pytest.raises(UsageError, match=r"both ends.*x=0\.\.1"):
        kwikcheck.sweep("x", x="(0, 1]")
    with pytest.raises(UsageError, match="domain of x"):
        kwikcheck.check_inequality("x <= 1", x="0..1:5")
