from dataclasses import dataclass
from operator import attrgetter, itemgetter

import numpy as np
import pytest
from hypothesis import strategies as st

import kwikcheck
from kwikcheck import UsageError, check_inequality, check_tail_bound
from kwikcheck.checks.lemma.corners import towards_corner
from kwikcheck.domains import ball, psd, sequence, simplex, stochastic, vector

CHAINS = {"P": stochastic(3), "Q": stochastic(3), "r": vector(3, 0, 1)}


def simulation(P, Q, r, gamma, c):
    first, second = np.linalg.solve(np.eye(3) - gamma * P, r), np.linalg.solve(np.eye(3) - gamma * Q, r)
    return np.abs(first - second).max(), c * gamma * np.abs(P - Q).sum(axis=1).max() / (1 - gamma) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_the_simulation_lemma_falls_just_below_its_best_constant(seed, tmp_path):
    result = check_inequality(simulation, CHAINS, gamma=0.9, c=0.49, seed=seed)
    small, large = simulation(**{name: np.array(eval(text)) for name, text in result.simplest_point.items()})
    assert result.verdict == "refuted" and small > large
    kwikcheck.save(result, tmp_path / "lemma.json")
    assert kwikcheck.replay(tmp_path / "lemma.json", simulation).smallest == result.smallest


def test_the_simulation_lemma_stands_at_its_best_constant():
    assert check_inequality(simulation, CHAINS, gamma="(0, 1)", c=0.5, points=8000).verdict == "not_refuted"


def test_the_simulation_lemma_falls_over_a_users_strategies():
    numbers = st.lists(st.floats(0.001, 1), min_size=3, max_size=3).map(np.array)
    matrices = st.tuples(*[numbers.map(lambda row: row / row.sum())] * 3).map(np.array)
    result = check_inequality(simulation, P=matrices, Q=matrices, r=numbers, gamma=(0.5, 0.99), c=0.25)
    assert result.verdict == "refuted"


def test_the_climb_inside_a_strategy_reaches_what_drawing_does_not():
    def spread(xs):
        assert len(xs) == 8 and all(0 <= x <= 255 for x in xs)
        return 60, sum(abs(x - 29 * place - 20) for place, x in enumerate(xs))

    assert check_inequality(spread, xs=st.tuples(*[st.integers(0, 255)] * 8)).verdict == "refuted"


def cauchy_schwarz(x, y):
    return (x @ y) ** 2, (x @ x) * (y @ y)


def elliptical_potential(xs, factor=2):
    gram, total = np.eye(xs.shape[1]), 0
    for x in xs:
        total += x @ np.linalg.solve(gram, x)
        gram += np.outer(x, x)
    return total, factor * np.linalg.slogdet(gram)[1]


def sherman_morrison(A, x):
    inverse = np.linalg.inv(A)
    updated = inverse - np.outer(inverse @ x, inverse @ x) / (1 + x @ inverse @ x)
    return np.abs(np.linalg.inv(A + np.outer(x, x)) - updated).max(), 0


@pytest.mark.parametrize(
    ("claim", "domains"),
    [
        (cauchy_schwarz, {"x": vector("n", -1e6, 1e6), "y": ball("n"), "n": range(1, 6)}),
        (lambda xs: elliptical_potential(xs, 1 / np.log(2)), {"xs": sequence(ball(2), range(1, 5))}),
        (lambda A: (0, np.linalg.eigvalsh(A @ A)[0]), {"A": psd(2)}),
        (sherman_morrison, {"A": psd("d"), "x": ball("d"), "d": [2, 3]}),  # A may be singular
    ],
)
def test_rounding_never_refutes_a_tight_lemma(claim, domains):
    assert check_inequality(claim, domains, points=4000).verdict == "not_refuted"


def test_a_failure_at_a_tie_is_not_taken_for_rounding():
    result = check_inequality(lambda v: ((v == v.max()).sum() * v.max(), 1.5), v=vector(2, 0, 1), points=500)
    assert result.simplest_point == {"v": "[1.0, 1.0]"}


def test_a_counterexample_is_shrunk_in_size_and_digits():
    result = check_inequality(
        lambda v: (np.abs(v).sum(), 1.5 * np.linalg.norm(v)), v=vector(range(1, 9), 0, 1)
    )
    assert result.simplest_point == {"v": "[1.0, 1.0, 1.0]"}


def test_every_point_lies_in_its_domain():
    lengths = set()

    def claim(n, v, xs, p, P, A):
        lengths.add(len(xs))
        assert v.shape == (n,) and v.min() >= 2 and v.max() <= 3
        assert xs.shape[1] == n and np.linalg.norm(xs, axis=1).max() <= 2
        assert min(p.min(), P.min()) >= 0 and np.abs([p.sum() - 1, *(P.sum(axis=1) - 1)]).max() < 1e-14
        assert (A == A.T).all() and np.linalg.eigvalsh(A).min() > -1e-12
        total = v.sum() + xs.sum() + p[0] + P[0, 0] + A[0, 0] / 100
        v[:] = 0  # the search keeps its own copy
        return total, 15

    domains = {"v": vector("n", 2, 3), "xs": sequence(ball("n", 2), range(2, 5)), "p": simplex(3)}
    result = check_inequality(
        claim, domains, P=stochastic(range(1, 4)), A=psd("n"), n=range(1, 4), points=3000
    )
    assert result.verdict == "refuted" and lengths == {2, 3, 4}


def test_a_tail_bound_over_distributions_of_any_size():
    def error(rng, size, p, k):
        assert p.shape == (k,)
        return np.abs(rng.multinomial(50, p, size) / 50 - p).sum(axis=1)

    domains = {"p": simplex("k"), "k": range(2, 12), "delta": 0.1}
    result = check_tail_bound(error, "sqrt(2*log(2/delta)/50)", "delta", domains, draws=200_000)
    assert result.verdict == kwikcheck.replay(result, error).verdict == "refuted"


@pytest.mark.parametrize(
    "claim", ["x <= x + 0 <= 2*x <= x + 0.99", lambda x: (x, x, 2 * x, x + 0.99)], ids=["text", "function"]
)
def test_a_chain_names_the_link_that_fails(claim):
    result = check_inequality(claim, x=(0, 1), points=500)
    assert [part.verdict for part in result.parts] == ["not_refuted", "not_refuted", "refuted"]
    assert result.summary.startswith("Link 3 of 3") and result.simplest_point == {"x": "1.0"}
    assert kwikcheck.replay(result, claim if callable(claim) else None).deciding.title == "Link 3 of 3"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vector(0, 0, 1), "A size must be"),
        (lambda: vector(2, 0, np.inf), "finite numbers"),
        (lambda: ball(2, -1), "radius"),
        (lambda: sequence([1], 2), "A sequence takes"),
        (lambda: check_inequality(lambda v: (0, 1), v=ball("d")), "d is a size of v"),
        (lambda: check_inequality(lambda v: (0, 1), v=ball("d"), d=(1, 3)), "whole numbers"),
        (lambda: check_inequality(lambda v: (0, 1), v=psd(1000)), "the limit is 10,000"),
        (lambda: check_inequality("v <= 1", v=ball(2)), "takes numbers only"),
        (lambda: check_inequality("0 <= x >= 1", x=(0, 1)), "same way"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(UsageError, match=message):
        call()


@dataclass(frozen=True)
class Design:
    gram: np.ndarray


HELD = {
    "array": (np.array, np.array),
    "rows": (np.ndarray.tolist, np.array),
    "tuple": (lambda matrix: (matrix, 1), itemgetter(0)),
    "dict": (lambda matrix: {"grams": [matrix.tolist()]}, lambda held: held["grams"][0]),
    "dataclass": (Design, attrgetter("gram")),
    "rows as tuples": (lambda matrix: tuple(map(tuple, matrix.tolist())), np.array),
}


@pytest.mark.parametrize(("limit", "is_refuted"), [(2, False), (1.9, True)])
@pytest.mark.parametrize(("pack", "unpack"), HELD.values(), ids=HELD)
def test_rounding_in_a_strategys_nearly_singular_matrix_refutes_nothing(limit, is_refuted, pack, unpack):
    def trace_of_the_identity(held):
        return np.trace(np.linalg.inv(unpack(held)) @ unpack(held)), limit

    matrices = st.tuples(st.floats(0.1, 1), st.floats(-15, -1)).map(
        lambda drawn: np.outer([1, drawn[0]], [1, drawn[0]]) + 10 ** drawn[1] * np.eye(2)
    )
    result = check_inequality(trace_of_the_identity, held=matrices.map(pack), points=80)
    assert (result.verdict == "refuted") == is_refuted
    assert is_refuted or "rounding error" in result.summary


def test_a_failure_at_the_end_of_a_strategys_range_is_not_taken_for_rounding():
    held = st.just((np.ones(2), "name"))
    assert check_inequality(lambda p: (1, np.sqrt(1 - p[0]).sum()), p=held, points=9).verdict == "refuted"


def test_the_walk_to_a_corner_finds_the_best_of_a_linear_score():
    weights, start, asked = np.random.default_rng(0).normal(size=12), np.full(12, 0.3), []

    def score(rows):
        asked.extend(rows)
        return rows @ weights

    row, used = towards_corner(score, start, start @ weights, 200)
    assert row.tolist() == np.sign(weights).tolist() and used == len(asked) <= 200
