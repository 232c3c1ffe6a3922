"""Parametric and sampled classes, covering numbers, and bad input."""

import json
import math
from itertools import combinations, count
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import kwikcheck
from kwikcheck.bounds.dimension import covering
from kwikcheck.cli.app import app


class Lines:
    eluder_bound = "5*log(3 + 12/eps**2)"

    def draw_function(self, rng):
        slope = rng.uniform(-1, 1)
        return lambda x: slope * x

    def draw_input(self, rng):
        return rng.uniform(-1, 1)


@pytest.mark.parametrize(("kind", "directions"), [("linear", 3), ("quadratic", 6)])
def test_each_direction_adds_a_ladder(kind, directions):
    result = kwikcheck.eluder(kind, 0.01, settings={"dim": 3, "norm_bound": 2})
    rungs = 1 + math.floor(math.log2((2 * 2 / 0.01) ** 2))
    assert directions * (rungs - 1) <= result.dimension <= directions * rungs < result.upper
    assert not result.exact


@pytest.mark.parametrize("link", ["logistic", "tanh", "arctan"])
@pytest.mark.parametrize("eps", [1e-4, 0.3, 0.9])
def test_a_glm_witness_stays_inside_the_class(link, eps):
    settings = {"dim": 2, "norm_bound": 3, "feature_bound": 2, "link": link}
    result = kwikcheck.eluder("glm", eps, settings=settings)
    assert 0 < result.dimension <= result.upper
    for step in result.witness:
        assert float(step.input_name.split("·")[0]) <= 2
        assert float(step.function_names[0].removeprefix("θ = ").split("·")[0]) <= 3


def test_large_features_break_the_bound_that_leaves_them_out():
    result = kwikcheck.eluder("linear", 1, settings={"dim": 1, "feature_bound": 2**20})
    assert 3 * math.e / (math.e - 1) * math.log(15) + 1 < result.dimension <= result.upper


def test_a_class_narrower_than_eps_has_dimension_zero():
    result = kwikcheck.eluder("linear", 2, settings={"dim": 4})
    assert (result.dimension, result.exact) == (0, True)
    assert kwikcheck.eluder("glm", 1.5, settings={"dim": 1, "norm_bound": 900}).upper == 0


def test_a_sample_is_only_a_lower_bound():
    result = kwikcheck.eluder(Lines, 0.1, settings={"n_functions": 10, "n_inputs": 10})
    assert 2 <= result.dimension < result.upper == 35 and not result.exact


def test_a_sample_can_refute_a_declared_bound():
    sampler = Lines()
    sampler.eluder_bound = 1
    assert "is false" in kwikcheck.eluder(sampler, 0.1, settings={"n_inputs": 8}).summary


@pytest.mark.parametrize("seed", range(5))
def test_covering_numbers_agree_with_brute_force(seed):
    values = np.random.default_rng(seed).random((11, 3, 2))
    near = np.linalg.norm(values[:, None] - values, axis=3).max(axis=2) <= 0.7
    least = next(
        k for k in range(1, 12) if any(near[list(c)].any(axis=0).all() for c in combinations(range(11), k))
    )
    [cover] = kwikcheck.eluder(values, 0.5, cover=[0.7]).covering
    assert cover.lower == cover.upper == least


@pytest.mark.parametrize("balls", [0, 40, 200])
def test_a_cover_that_runs_out_of_time_still_bounds_the_number(balls, monkeypatch):
    monkeypatch.setattr(covering, "time", SimpleNamespace(monotonic=count().__next__))
    lower, upper = covering.covering_number(np.arange(300.0)[:, None, None], 1, deadline=balls)
    assert 0 < lower < 100 < upper < 300


def test_a_grid_is_covered_in_runs():
    [cover] = kwikcheck.eluder(np.arange(300)[:, None] / 10, 1, cover=[0.1]).covering
    assert cover.lower == 100 <= cover.upper


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_the_kolmogorov_estimate_finds_the_number_of_parameters(dim):
    rng = np.random.default_rng(dim)
    values = rng.random((1000, dim)) @ np.hstack([np.eye(dim), np.full((dim, 2), 0.1)])
    estimate = kwikcheck.eluder(values, 10, kolmogorov=True).kolmogorov
    assert estimate.slope == pytest.approx(dim, rel=0.15)


@pytest.mark.parametrize(
    ("functions", "options", "message"),
    [
        ([[0, 1], [1]], {}, "rectangular"),
        ([[0, 1j]], {}, "real numbers"),
        ([0, 1], {}, "shape"),
        ([[0, math.inf]], {}, "row 1, input 2 is inf"),
        ([[0, 1, 2]], {"outputs": 2}, "cannot be split"),
        ([[0]], {"eps": math.nan}, "eps must be"),
        ([[0], [1]], {"eps": 1e-200}, "too small"),
        ([[0]], {"settings": {"dim": 2}}, "not for a table"),
        (np.zeros((2, 2001)), {}, "limits are 2,000"),
        ("linear", {}, "dim=N"),
        ("linear", {"settings": {"dim": 1.5}}, "whole number"),
        ("linear", {"settings": {"dim": 1e9}}, "limit of 2000"),
        ("glm", {"settings": {"dim": 1, "link": "tan"}}, "Did you mean 'tanh'"),
        ("missing.csv", {}, "no such file"),
    ],
)
def test_bad_input_names_its_cause(functions, options, message):
    with pytest.raises(kwikcheck.UsageError, match=message):
        kwikcheck.eluder(functions, **{"eps": 0.5, **options})


def test_the_command_writes_the_result(tmp_path):
    (tmp_path / "class.csv").write_text("a1,a2,b1,b2\n0,0,0,0\n0.4,0.4,0,0\n0,0,0.4,0.4\n")
    arguments = ["eluder", str(tmp_path / "class.csv"), "--eps", "0.5", "--json", str(tmp_path / "out.json")]
    for outputs, expected in (("1", 0), ("2", 2)):
        assert CliRunner().invoke(app, [*arguments, "--outputs", outputs]).exit_code == 0
        saved = json.loads((tmp_path / "out.json").read_text())
        assert (saved["dimension"], saved["exact"], len(saved["witness"])) == (expected, True, expected)


def test_one_seed_gives_one_curve_with_workers_or_without():
    table = np.random.default_rng(0).random((30, 60))
    here, shared = (
        kwikcheck.eluder(table, 0.3, curve=[0.4, 0.6], budget=300, jobs=jobs) for jobs in (None, 2)
    )
    assert not here.exact and (here.curve, here.witness) == (shared.curve, shared.witness)
