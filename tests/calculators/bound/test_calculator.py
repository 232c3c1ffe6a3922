import csv
import json
import math
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from typer.testing import CliRunner

from kwikcheck import UsageError, bound, load
from kwikcheck.calculators.bound import sweep
from kwikcheck.cli.app import app
from tests.bounds.by_hand import BY_HAND

RMAX = {"eps": "0.1", "delta": "0.05", "n_states": "10", "n_actions": "2", "gamma": "0.95"}


def run(*arguments):
    outcome = CliRunner().invoke(app, ["bound", *map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == 0
    return outcome.output


def test_extremes():
    extreme = {"delta": "1e-400", "gamma": "1-1e-12", "n_states": "1e6", "eps": "1e-90"}
    with mpmath.workdps(60):
        tiny, gap = mpmath.mpf("1e-400"), mpmath.mpf("1e-12")
        expected = BY_HAND["rmax.pac-mdp"](mpmath.mpf(10**6), 2, mpmath.mpf("1e-90"), tiny, 1 - gap, 1 / gap)
        value = mpmath.mpf(bound("rmax.pac-mdp", RMAX | extreme).value)
        assert mpmath.mpf("1e308") < expected <= value <= expected * (1 + 1e-13)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": 1}, r"delta .* in \(0, 1\), not 1"),
        ({"gamma": 0}, r"gamma .* in \(0, 1\)"),
        ({"n_states": 2.5}, "n_states .* whole number"),
        ({"eps": math.nan}, "eps .* not nan"),
        ({"eps": "0.1x"}, "In eps=0.1x"),
        ({"eps": 50}, "needs eps <= v_max"),
        ({"eps": "1..50"}, "needs eps <= v_max, which fails at eps="),
        ({"delta": [0.5, 1.5]}, "delta .* not 1.5"),
        ({"delta": "0.5..0.1"}, "must rise"),
        ({"delta": "0.1..0.5:9000", "eps": "0.1..0.5:9000"}, "20,000,000 points"),
        ({"delta": "2*gamma"}, "needs delta < 1"),
        ({"n_state": 3}, "Did you mean 'n_states'"),
        ({"solve": "eps"}, "--target"),
        ({"solve": "eps", "target": 1}, "leave out its value"),
        ({"csv": "x.csv"}, "needs a range"),
        ({"learner": "counts"}, "no place for a learner"),
        ({"function_class": "linear"}, "no eluder dimension"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(UsageError, match=message):
        bound("rmax.pac-mdp", **RMAX | change)


@pytest.mark.parametrize(
    "name", ["weisman.samples", "weissman", "Weissman.Samples", "weissman_samples", "weissman-samples"]
)
def test_a_misspelt_name_gets_a_suggestion(name):
    with pytest.raises(UsageError, match=r"Did you mean .*'weissman\.samples'"):
        bound(name, eps=0.1)


def test_greek_letters_are_the_same_variables():
    assert bound("kwik.coin", {"ε": 0.1, "δ": 0.05}).value == "185"


def test_variables_left_out_leave_a_formula():
    result = bound("weissman.samples", n_states=10, delta=0.05)
    assert result.value is None
    assert bound(result.remaining.text, eps=0.1).value == "1986"


def test_an_order_has_no_value():
    values = {"n_actions": 2, "dim": 2, "delta": 0.1}
    result = bound("nouri.theorem-18", values, eps=0.1)
    assert (result.value, result.remaining, result.vacuity) == (None, None, None)
    assert result.formula.text.startswith("O(")
    assert "nouri.theorem-18-corrected" in result.summary[1]
    assert bound("ckwik-rmax.pac-mdp", values, eps=0.1, gamma=0.9, B="nouri.theorem-18").value is None
    for question in ({"solve": "eps", "target": 9}, {"eps": "0.1,0.2"}):
        with pytest.raises(UsageError, match="no value"):
            bound("nouri.theorem-18", values, **question)


def test_a_mistake_bound_is_vacuous_until_the_steps_pass_it():
    found = [bound("kwik.coin", eps=0.1, delta=0.05, steps=steps).vacuity for steps in (185, 186)]
    assert [(it.vacuous, it.informative_from) for it in found] == [(True, "186"), (False, "186")]
    river = {"diameter": 9, "n_states": 2, "n_actions": 2, "delta": 0.1}
    assert bound("ucrl2.logarithmic-regret", river, eps=1).vacuity.informative_from is None


def test_solving_matches_closed_forms():
    eps = bound("weissman.samples", n_states=10, delta=0.05, solve="eps", target="1e6").value
    assert float(eps) == pytest.approx(math.sqrt(2 * math.log(1022 / 0.05) / 1e6), rel=1e-10)
    delta = bound("kwik.coin", eps=0.1, solve="delta", target=50_000).value
    assert float(Decimal(delta).ln()) == pytest.approx(math.log(2) - 1000, rel=1e-12)
    assert 1 - Decimal(bound("1/(1 - gamma)", solve="gamma", target="1e40").value) == Decimal("1e-40")
    both = bound("(x - 2)**2", solve="x", target=1).solutions
    assert [(it.relation, it.value) for it in both] == [("≥", "1"), ("≤", "3")]
    with pytest.raises(UsageError, match="above 10 for every delta"):
        bound("kwik.coin", eps=0.1, solve="delta", target=10)


def test_solving_reaches_far_beyond_floats():
    delta = bound("kwik.coin", eps=0.1, solve="δ", target="1e6").value
    assert float(Decimal(delta).ln()) == pytest.approx(math.log(2) - 20_000, rel=1e-12)
    assert f"{Decimal(bound('log10(n)', solve='n', target=5e6).value):.11e}" == "1.00000000000e+5000000"


def test_solving_says_that_it_tried_positive_values_only():
    with pytest.raises(UsageError, match="every positive x"):
        bound("x + 5", solve="x", target=2)
    assert "Only positive" in bound("x**2", solve="x", target=1).summary[-1]


def test_a_formula_built_on_a_false_entry_carries_its_warning():
    assert "nouri.lemma-17 is false" in bound("2*nouri.lemma-17", eps=0.1, delta=0.05).summary[1]
    assert len(bound("2*kwik.coin", eps=0.1, delta=0.05).summary) == 1


def test_a_comparison_finds_the_term_that_differs():
    (found,) = bound(
        "sqrt(log(1/delta)/(2*n))", n=9, delta=0.05, compare="sqrt(log(4/delta)/(2*n))"
    ).comparisons
    assert float(found.ratio) == pytest.approx(0.827, abs=5e-4)
    assert found.ratio_formula.text == "sqrt(log(1/delta))/sqrt(log(4/delta))"
    assert found.crossovers == []


def test_crossovers_and_exponents():
    (found,) = bound("kwik.dice", n_states=6, eps=0.1, delta=0.05, compare="kwik.dice-by-coins").comparisons
    assert [(it.variable, it.value, it.smaller_above) for it in found.crossovers] == [
        ("n_states", "17", "kwik.dice")
    ]
    (found,) = bound("rmax.pac-mdp", compare="delayed-q.pac-mdp").comparisons
    exponents = {it.scale: (it.first.split(",")[0], it.second.split(",")[0]) for it in found.exponents}
    assert (exponents["1/eps"], exponents["1/(1 - gamma)"], exponents["n_states"]) == (
        ("3", "4"),
        ("6", "8"),
        ("2", "1"),
    )


def test_a_learners_bound_goes_in_at_the_theorems_accuracy():
    asked = {"eps": "0.1*0.05/(4*0.95*20)", "delta": "0.05/4"}
    inner = bound("counts.mistakes", asked, n_states=10, n_actions=2).value
    by_number = bound("ckwik-rmax.pac-mdp", eps=0.1, delta=0.05, gamma=0.95, B=inner)
    assert bound("ckwik-rmax.pac-mdp", RMAX, learner="counts").value == by_number.value
    assert bound("ckwik-rmax.pac-mdp", RMAX, learner="counts-fixed-n").status == "unconfirmed"


def test_a_euclidean_learner_is_converted_to_l1():
    class Mine:
        claim = {"family": "lipschitz", "metric": "l2", "scope": "run", "bound": "1/eps"}

    shared = {"eps": 0.1, "delta": 0.05, "gamma": 0.5}
    by_number = bound("ckwik-rmax.pac-mdp", shared, B="1/(0.2*0.1*0.5/4)")
    assert bound("ckwik-rmax.pac-mdp", shared, learner=Mine, noise_sd=0.2).value == by_number.value


@pytest.mark.parametrize(
    ("learner", "entry"),
    [
        ("ckwik-kr", "ckwik-kr.mistakes"),
        ("ckwik-fkr", "ckwik-fkr.mistakes"),
        ("kwik-lr", "kwik-lr.abstentions"),
    ],
)
def test_a_learner_and_its_entry_compose_alike(learner, entry):
    first, second = (bound("ckwik-rmax.pac-mdp", gamma=0.9, learner=it) for it in (learner, entry))
    assert first.remaining == second.remaining


@pytest.mark.parametrize("theorem", ["ckwik-rmax.pac-mdp", "kwik.input-partition"])
@pytest.mark.parametrize("entry", ["ckwik-kr.mistakes", "kwik.dice-by-weissman", "counts.mistakes"])
def test_an_entry_given_as_b_is_composed_as_a_learner_is(theorem, entry):
    as_b, as_learner = bound(theorem, B=entry), bound(theorem, learner=entry)
    assert as_b.model_dump(exclude={"provenance"}) == as_learner.model_dump(exclude={"provenance"})


@pytest.mark.parametrize(
    ("text", "times", "plus"),
    [("ckwik-kr.mistakes", 1, "0"), ("3*ckwik-kr.mistakes + 1e9/eps", 3, "1e9/0.0125")],
)
def test_a_euclidean_entry_named_in_b_is_converted_to_l1(text, times, plus):
    shared = {"eps": 0.1, "delta": 0.05, "gamma": 0.5}  # so the theorem asks for 0.0125 in L1
    world = {"dim": 1, "n_actions": 2, "lipschitz": 1, "noise_sd": 0.2}
    inner = bound("ckwik-kr.mistakes", world, eps="0.2*0.0125", delta="0.05/4").value
    composed = bound("ckwik-rmax.pac-mdp", shared | world, B=text)
    assert composed.value == bound("ckwik-rmax.pac-mdp", shared, B=f"{times}*{inner} + {plus}").value
    assert any("noise_sd*eps in l2" in note for note in composed.assumptions)


def test_columns_that_differ_only_in_case_keep_their_names(tmp_path):
    bound("S*s", S="1,2", s="3,5", compare="max(S, s)", csv=tmp_path / "sweep.csv")
    with open(tmp_path / "sweep.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["S", "s", "S*s", "max(S, s)"]
    assert rows == [[str(it) for it in (big, s, big * s, max(big, s))] for big in (1, 2) for s in (3, 5)]


def test_an_entry_in_total_variation_is_asked_for_half_the_accuracy():
    shared = {"eps": 0.1, "delta": 0.05, "gamma": 0.5}
    in_l1 = bound("weissman.samples", eps="0.1*0.5/4", delta="0.05/4", n_states=6).value
    composed = bound("ckwik-rmax.pac-mdp", shared, learner="kwik.dice-by-weissman", n_states=6)
    assert composed.value == bound("ckwik-rmax.pac-mdp", shared, B=in_l1).value
    assert composed.status == "unconfirmed"  # one die is not a whole MDP


def test_a_class_goes_into_the_regret_theorem():
    shape = {"dim": 3, "norm_bound": 2, "feature_bound": 1}
    rest = {"mean_bound": 1, "noise_sd": 1, "steps": 100}
    dimension = bound("eluder.linear", shape, eps=0.01).value
    cover = bound("covering.linear", shape, out_dim=1, alpha=1e-4).value
    expected = bound("russo.regret", rest, eluder_dim=dimension, log_covering=cover).value
    assert float(bound("russo.regret", shape | rest, function_class="linear").value) == pytest.approx(
        float(expected)
    )


@pytest.mark.parametrize(
    ("name", "fixed", "ranges"),
    [
        ("rmax.pac-mdp", RMAX, {"eps": ["0.1", "1e-120"], "gamma": ["0.5", "0.999999999999"]}),
        ("rmax.pac-mdp", RMAX, {"n_states": [2, 10**6], "delta": ["1e-400", "0.1"]}),
        ("rmax.pac-mdp", RMAX | {"gamma": "1-1e-12"}, {"eps": [0.1, 0.2], "n_actions": [1, 7]}),
        ("nouri.lemma-17", {}, {"eps": [1e-7, 0.1], "delta": [0.05, 0.1]}),
    ],
)
def test_a_sweep_agrees_with_single_values(name, fixed, ranges):
    found = sweep(name, ranges | fixed | ranges)
    for index in np.ndindex(2, 2):
        point = {key: values[i] for (key, values), i in zip(ranges.items(), index, strict=True)}
        assert found.log10[index] == pytest.approx(
            float(Decimal(bound(name, fixed | point).value).log10()), rel=1e-12
        )


def test_a_long_sweep_is_thinned_but_its_file_is_whole(tmp_path):
    result = bound("2**n + x", n="1..3000:3000:lin", x="0,1", csv=tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").open()))
    assert (result.sweep.points, len(rows), len(result.sweep.rows)) == (6000, 6000, 400)
    assert all(abs(Decimal(row["value"]) / (2 ** int(row["n"]) + int(row["x"])) - 1) < 1e-9 for row in rows)
    assert result.sweep.curves[0].log10_y[-1] == pytest.approx(3000 * math.log10(2))


def test_the_command(tmp_path):
    text = " ".join(
        run("rmax.pac-mdp", *map("=".join, RMAX.items()), "steps=1e6", "--json", tmp_path / "a.json").split()
    )
    assert "is vacuous over 1,000,000 steps" in text and "informative from 7.07083e17" in text
    assert json.loads((tmp_path / "a.json").read_text())["value"] == load(tmp_path / "a.json").value
    assert run("kwik.coin", "eps=0.1", "delta=0.05", "--latex").strip().endswith(r"\right\rceil = 185 \]")
    assert "ucrl2.regret" in run() and "kwik.coin" not in run("--search", "jaksch regret")
    run("kwik.coin", "eps=0.01..0.5", "delta=0.1,0.01", "--plot", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
