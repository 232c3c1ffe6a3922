import json
import math

import numpy as np
import pytest
from scipy.stats import norm

from kwikcheck import UsageError, check_inequality, check_tail_bound
from kwikcheck.checks.lemma import tail_fit
from kwikcheck.domains import vector


@pytest.mark.parametrize(
    ("claim", "domains", "best"),
    [
        ("(a + b)**2 <= c*(a**2 + b**2)", {"a": (0, 9), "b": (0, 9)}, 2),
        ("log(x) <= x + c", {"x": (0.01, 9)}, -1),
        ("x <= 2*x <= sqrt(c)*x", {"x": (0, 1)}, 4),
        ("x*exp(-x) <= log(c)", {"x": (0, 9)}, math.exp(1 / math.e)),
        (lambda v, c: (np.abs(v).sum(), c * np.linalg.norm(v)), {"v": vector(5, -1, 1)}, math.sqrt(5)),
    ],
)
def test_the_fitted_constant_is_just_below_the_best(claim, domains, best):
    result = check_inequality(claim, domains, fit="c", points=4000)
    assert result.verdict == "not_refuted" and best - 1e-4 < result.fitted["c"] <= best
    assert json.loads(result.model_dump_json())["fitted"] == result.fitted


@pytest.mark.parametrize(("stated", "verdict"), [(2.9, "refuted"), (4, "not_refuted")])
def test_a_stated_constant_gets_the_verdict(stated, verdict):
    result = check_inequality("x <= c", x=(0, 3), c=stated, fit="c", points=500)
    assert result.verdict == verdict and result.fitted["c"] == pytest.approx(3)


def test_a_claim_that_no_constant_repairs():
    result = check_inequality("1 <= c*x", x=(0, 1), fit="c", points=500)
    assert (result.verdict, result.fitted) == ("refuted", {}) and "No value of c" in result.summary


@pytest.mark.parametrize(
    ("chain", "verdict"),
    [
        ("x/3 <= c*x <= x/2.999", "inconclusive"),  # 1/3 will do, though 0.334 does not
        ("x/3 <= c*x <= x/4", "refuted"),
        ("2*x <= x <= c*x", "refuted"),
    ],
)
def test_a_chain_is_refuted_only_if_no_constant_repairs_it(chain, verdict):
    result = check_inequality(chain, x=(0.1, 1), fit="c", points=500)
    assert result.verdict == verdict and result.deciding


def test_a_stated_constant_that_the_fit_disproves_is_refuted(monkeypatch):
    def error(rng, size, m):
        return rng.standard_normal(size) * (1.5 if m == 1377 else 1)

    # So that the fit comes upon the one bad point, which the check's own search is unlikely to.
    monkeypatch.setattr(tail_fit, "_most_demanding", lambda *_: {"m": 1377, "c": 1.4})
    result = check_tail_bound(error, "c", 0.1, fit="c", c=1.4, m=list(range(5000)), draws=20_000)
    assert result.fitted["c"] > 1.4
    assert result.verdict == "refuted" and result.point["m"] == "1377"


def test_a_tail_bounds_constant_is_confirmed_and_near_the_quantile():
    def error(rng, size, n):
        return np.abs(rng.standard_normal(size)) / math.sqrt(n)

    result = check_tail_bound(error, "c*sqrt(log(2/delta)/n)", n=range(1, 99), delta=(0.01, 0.3), fit="c")
    best = norm.isf(0.005) / math.sqrt(math.log(200))
    assert result.verdict == "not_refuted" and 0.98 * best < result.fitted["c"] <= best


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check_inequality("x <= 1", x=(0, 1), fit="c"), "must name a constant"),
        (lambda: check_inequality("x <= c", x=(0, 1), c=(0, 1), fit="c"), "one number"),
        (lambda: check_inequality("c*x <= 1", x=(0, 2), fit="c", points=99), "stronger as c grows"),
        (lambda: check_inequality("c*x <= x/2 <= x", x=(0, 2), fit="c", points=99), "stronger as c grows"),
        (lambda: check_tail_bound(lambda rng, c: c, "c", 0.1, fit="c"), "must not take it"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(UsageError, match=message):
        call()
