"""What no precision can decide is proved by algebra or refused, and never guessed."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kwikcheck import UsageError, check_inequality
from kwikcheck.bounds.formula import as_formula
from kwikcheck.bounds.inequality import Inequality


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("floor(1 - exp(-x)) <= 0", {"x": (0, 1e5)}),
        ("n + 1 <= ceil(log2(2**n + 1))", {"n": 14_000}),
        ("1 <= ceil(1 + 2**(-n)) - 1", {"n": 10**6}),
        ("floor(erf(x)) <= 0", {"x": 200}),
        ("floor(sqrt(4**n - 1)/2**n) < 1", {"n": 9_000}),
        ("floor(min(1, 2 - exp(exp(-x)))) <= 0", {"x": 1e5}),
        ("1 < 1 + 2**(-n)", {"n": 14_000}),
        ("1 < 1 + x", {"x": ["1e-5000"]}),
        ("x <= 1", {"x": (0, 1e5), "assuming": "1 <= 1 - exp(-x)"}),  # met nowhere
        ("1 <= sqrt((1 - exp(-x)) - 1)", {"x": 1e5}),  # defined nowhere
    ],
)
def test_a_true_inequality_is_not_refuted_by_a_gap_too_small_to_see(claim, options):
    assert check_inequality(claim, points=20, **options).verdict != "refuted"


@pytest.mark.parametrize(
    ("claim", "options"),
    [
        ("n + 1 <= ceil(log2(2**n))", {"n": 14_000}),
        ("floor(x/0.1) <= 2", {"x": 0.3}),
        ("x <= 0", {"x": 0.3, "assuming": "3*x >= 0.9"}),
        ("x/3 < 0.1", {"x": 0.3}),
    ],
)
def test_an_inequality_that_fails_only_by_an_exact_tie_is_refuted(claim, options):
    assert check_inequality(claim, points=20, **options).verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("1/0.1", 10),
        ("-0.3/0.1", -3),
        ("log(8, 2)", 3),
        ("log10(0.001)", -3),
        ("log(0.81)/log(0.9)", 2),
        ("log(1/(1 - 0.999))/log(10)", 3),
        ("(log(12) - log(3))/log(2)", 2),
        ("log(e**3)", 3),
        ("exp(log(5))", 5),
        ("exp(2*log(3))", 9),
        ("2**log2(7)", 7),
        ("sqrt(2)*sqrt(8)", 4),
        ("1000**(1/3)", 10),
        ("0.001**(-2/3)", 100),
        ("(1 + sqrt(2))**2 + (1 - sqrt(2))**2", 6),
        ("2*log(2/(2/e))/0.1**2", 200),
        ("max(0.1, 0.05)*10", 1),
        ("max(0.1, 1/10, -0.1)*10", 1),
        ("abs(0.1 - 0.3)*min(5, pi*2)", 1),
        ("ceil(log(20))/0.1", 30),
        ("floor(ceil(1/0.1)/0.1)/0.1", 1000),
        ("log2(2**1e9)", 10**9),
        ("log10(1/1e-50000)", 50_000),
        ("1e-50000*1e50001", 10),
        ("log(6**100000)/log(36)", 50_000),
        ("sqrt(0.1*3 - 0.3)", 0),
        ("(-2)**(0.3/0.1)", -8),
        ("erf(0.1*3 - 0.3) + 1", 1),
    ],
)
def test_a_number_that_is_exactly_whole_rounds_to_itself(text, whole):
    assert [as_formula(f"{rounding}({text})").precise({}) for rounding in ("floor", "ceil")] == [whole, whole]


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(
    st.integers(-50, 50), st.integers(1, 30), st.sampled_from([-1, 0, 1]), st.sampled_from([30, 3000, 5000])
)
def test_rounding_agrees_with_fractions_or_is_refused(whole, divisor, side, digits):
    text = f"{whole}/{divisor}*{divisor} + {side}*1e-{digits}"
    exact = whole + Fraction(side, 10**digits)
    for rounding in (math.floor, math.ceil):
        try:
            assert as_formula(f"{rounding.__name__}({text})").precise({}) == rounding(exact)
        except UsageError:
            assert side and digits > 3600


def test_an_undecided_rounding_says_so_unless_it_does_not_matter():
    with pytest.raises(UsageError, match="too close to a whole number"):
        as_formula("floor(1 - exp(-1e5))").precise({})
    assert as_formula("max(2, floor(1 - exp(-1e5)))").precise({}) == 2


def test_a_condition_holds_at_a_tie_only_if_the_tie_is_exact():
    assert Inequality.parse("3*x <= 0.3").holds({"x": "0.1"})
    assert not Inequality.parse("3*x < 0.3").holds({"x": "0.1"})
    with pytest.raises(UsageError, match="too close"):
        Inequality.parse("3*x <= 0.3").holds({"x": "0.1 + 1e-5000"})
