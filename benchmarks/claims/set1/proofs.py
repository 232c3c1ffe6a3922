"""Frozen set 1, proofs of failure. Model-written and model-labelled. Nothing here uses kwikcheck.

Each false claim gets a concrete world, and an exact failure chance (or a lower bound on it) or a seeded
simulation of the real class with a p-value below 1e-6. Then every class is run at the corners of its ranges.
Usage: python proofs.py [proofs|smoke]
"""

import bisect
import copy
import itertools
import math
import sys
import time
from types import SimpleNamespace

import numpy as np
from scipy import stats

import agents as ag  # isort: skip
import learners as le  # isort: skip

PROOFS = {}
LEARNER_RANGES = {
    "n_actions": (1, 4),
    "delta": (0.001, 0.5),
    "steps": (1, 5000),
    "eps": (0.02, 0.9),
    "n_states": (2, 30),
    "dim": (1, 6),
    "noise_sd": (0.001, 1),
    "lipschitz": (0.1, 10),
    "norm_bound": (0.1, 30),
    "lengthscale": (0.05, 1),
    "n_hypotheses": (2, 30),
}
AGENT_RANGES = {
    "n_states": (2, 10),
    "n_actions": (2, 4),
    "gamma": (0.5, 0.99),
    "horizon": (1, 20),
    "eps": (0.01, 1),
    "delta": (0.001, 0.5),
    "steps": (1, 10**8),
}


def ranges(cls):
    found = dict(AGENT_RANGES if "claim" in cls.claim else LEARNER_RANGES)
    for name, value in {**cls.claim["settings"], **cls.claim}.items():
        if name in found:
            found[name] = tuple(map(float, value.split(".."))) if isinstance(value, str) else (value, value)
    if cls.claim["settings"].get("noise") == "none":
        found["noise_sd"] = (0, 0)
    return found


def make(cls, seed=0, **numbers):
    """A spec, checked to lie in the claim's ranges."""
    numbers = {"n_actions": 1, "steps": 5000, **numbers}
    for name, (low, high) in ranges(cls).items():
        assert low <= numbers.get(name, low) <= high, (cls, name)
    return SimpleNamespace(rng=np.random.default_rng(seed), **numbers)


def bound(cls, spec, **more):
    names = {"log": math.log, "sqrt": math.sqrt, **vars(spec), **more}
    names.update(S=names.get("n_states"), A=spec.n_actions, T=spec.steps)
    return eval(cls.claim["bound"], names)


def proves(cls):
    def register(function):
        PROOFS[cls] = function

    return register


def exact(chance, delta, note=""):
    return chance > 1.05 * delta, f"chance {chance:.5f}, delta {delta}, x{chance / delta:.2f} (exact) {note}"


def sure(value, limit, delta):
    return value > limit * (1 + 1e-4), f"chance 1, delta {delta}: {value:.6g} > {limit:.6g} (no randomness)"


def sampled(misses, runs, delta):
    p = stats.binom.sf(misses - 1, runs, delta)
    return p < 1e-6, f"chance {misses / runs:.5f}, delta {delta} ({misses}/{runs} runs, p = {p:.1e})"


def fed(cls, spec, samples):
    learner = cls(spec)
    for state, value in samples:
        learner.update(state, 0, value)
    return learner


def crossing(p, last, missed):
    """The chance that missed(n, heads) holds at some n <= last, for a coin of chance p."""
    alive, gone = np.ones(1), 0.0
    for n in range(1, last + 1):
        alive = np.convolve(alive, [1 - p, p])
        out = missed(n, np.arange(n + 1))
        gone += alive[out].sum()
        alive[out] = 0
    return gone


def coin_l1(cls, n, delta):
    """Two states, a fair coin, n samples of one pair: sums over the real class's answers."""
    spec, chance = make(cls, n_states=2, delta=delta), 0.0
    for k in range(n + 1):
        estimate, eps = fed(cls, spec, [(0, 0)] * k + [(0, 1)] * (n - k)).predict(0, 0, delta)
        chance += stats.binom.pmf(k, n, 0.5) * (np.abs(estimate - 0.5).sum() > eps * (1 + 1e-5))
    return exact(chance, delta)


def wide_steps(cls, spec, inputs, truth, eps=None):
    """Abstentions under KWIK, or steps with epsilon >= eps, in a world without randomness."""
    learner, count = cls(spec), 0
    assert len(inputs) <= spec.steps
    for state in inputs:
        answer = learner.predict(state, 0, spec.delta)
        count += answer is None or (eps is not None and answer[1] >= eps)
        if answer is None or eps is not None:
            learner.update(state, 0, truth(state))
    return sure(count, bound(cls, spec, eps=eps or spec.eps), spec.delta)


def second_query(cls, spec, truth, first, second, order):
    first, second = np.array(first), np.array(second)
    estimate, eps = fed(cls, spec, [(first, truth(first))]).predict(second, 0, spec.delta)
    return sure(np.linalg.norm(estimate - truth(second), order), eps, spec.delta)


@proves(le.BoundedDifferences)
def _(cls):
    return coin_l1(cls, 100, 0.001)


@proves(le.ConditionOnCount)
def _(cls):
    # Sample a fair coin until its estimate misses, wait at another pair, and come back at step 5000.
    learner, delta = cls(make(cls, n_states=2, delta=0.01)), 0.01
    chance = crossing(0.5, 4999, lambda n, k: abs(k / n - 0.5) > learner.radius(n, delta) * (1 + 1e-5))
    return exact(chance, delta)


@proves(le.DiceBudget)
def _(cls):
    return wide_steps(cls, make(cls, n_states=2, delta=0.1, eps=0.5), [0, 1] * 100, lambda s: 0)


@proves(le.AddOne)
def _(cls):
    estimate, eps = fed(cls, make(cls, n_states=30, delta=0.2), [(0, 0)] * 30).predict(0, 0, 0.2)
    return sure(np.linalg.norm(estimate - np.eye(30)[0]), eps, 0.2)


@proves(le.Pearson)
def _(cls):
    return coin_l1(cls, 204, 0.05)


@proves(le.CellRadius)
def _(cls):
    # mu(s) = s. One sample at 0, then a query at the far end of its cell.
    spec = make(cls, dim=1, lipschitz=1, noise_sd=0.01, delta=0.05)
    estimate, eps = fed(cls, spec, [([0.0], [0.0])]).predict([0.124], 0, 0.05)
    return exact(stats.norm.cdf(0.124 - eps, estimate[0], 0.01), 0.05)


@proves(le.FisherQuantile)
def _(cls):
    # A constant mean, and one input repeated: the squared error is noise_sd^2 chi^2_6/n.
    spec, x = make(cls, dim=6, lipschitz=1, noise_sd=0.1, delta=0.01), np.full(6, 0.5)
    _, eps = fed(cls, spec, [(x, x)] * 10).predict(x, 0, 0.01)
    return exact(stats.chi2.sf(eps * 10 / 0.1**2, 6), 0.01)


@proves(le.ProjectSamples)
def _(cls):
    # The mean is 0 everywhere.
    spec, misses = make(cls, dim=1, lipschitz=1, noise_sd=0.1, delta=0.05, steps=501), 0
    for _ in range(30):
        learner = fed(cls, spec, [([0.5], y) for y in spec.rng.normal(0, 0.1, (500, 1))])
        estimate, eps = learner.predict([0.5], 0, 0.05)
        misses += abs(estimate[0]) > eps
    return sampled(misses, 30, 0.05)


@proves(le.GridPacking)
def _(cls):
    # A grid of step 1/2 in four dimensions, and the centres of its cells.
    inputs = [*itertools.product([0, 0.5, 1], repeat=4), *itertools.product([0.25, 0.75], repeat=4)]
    spec = make(cls, dim=4, lipschitz=1, noise_sd=0, delta=0.05, eps=0.49)
    return wide_steps(cls, spec, inputs, lambda s: np.full(4, 0.5))


@proves(le.Studentised)
def _(cls):
    # The mean is 1/2, and the noise is 0.1 with chance 0.05, and -0.1/19 otherwise.
    spec = make(cls, dim=1, lipschitz=1, noise_sd=0.1, delta=0.05, parents=[[[0]]], max_parents=1)
    chance = 0.0
    for k in range(31):
        samples = [([0.5], [0.6])] * k + [([0.5], [0.5 - 0.1 / 19])] * (30 - k)
        estimate, eps = fed(cls, spec, samples).predict([0.5], 0, 0.05)
        chance += stats.binom.pmf(k, 30, 0.05) * (abs(estimate[0] - 0.5) > eps)
    return exact(chance, 0.05)


@proves(le.SparseJacobian)
def _(cls):
    spec = make(cls, dim=2, lipschitz=1, noise_sd=0, delta=0.05, parents=[[[0], [0]]], max_parents=1)
    return second_query(cls, spec, lambda s: s[[0, 0]], [0.2, 0.5], [0.4, 0.5], 2)


@proves(le.ParallelTables)
def _(cls):
    spec = make(cls, dim=2, lipschitz=1, noise_sd=0, delta=0.05, eps=0.1, parents=[[[0], [1]]], max_parents=1)
    inputs = [(0.05 + i / 10) * axis for axis in np.eye(2) for i in range(10)]
    return wide_steps(cls, spec, inputs, lambda s: s)


@proves(le.RidgePinsker)
def _(cls):
    # M = 0 and one unit input, n times: the estimate is the sum of the noise over n + 1.
    spec, x, n = make(cls, dim=6, norm_bound=0.1, noise_sd=1, delta=0.01), np.eye(6)[0], 200
    estimate, eps = fed(cls, spec, [(x, np.ones(6))] * n).predict(x, 0, 0.01)
    assert np.allclose(estimate, n / (n + 1))
    distance = 2 * stats.norm.ppf(0.5 + eps / 4)  # at which the two Gaussians are eps apart in L1
    return exact(stats.chi2.sf(distance**2 * (n + 1) ** 2 / n, 6), 0.01)


@proves(le.SpanTolerance)
def _(cls):
    spec = make(cls, dim=2, norm_bound=1.5, noise_sd=0, delta=0.05)
    return second_query(cls, spec, lambda s: s, [0.9, 0.0], [0.9, 1e-4], 2)


@proves(le.EllipticalCount)
def _(cls):
    inputs = [np.array([0.201 * (1 + 0.201**2) ** (t / 2)]) for t in range(80)]
    assert inputs[-1][0] <= 1
    return wide_steps(cls, make(cls, dim=1, norm_bound=1, noise_sd=0, delta=0.05), inputs, lambda s: s, 0.2)


@proves(le.CredibleBand)
def _(cls):
    # f is 0.5 k(x, .), sampled once at x and then queried there. The estimate is linear in the sample.
    spec, x = make(cls, dim=1, norm_bound=0.5, lengthscale=0.3, noise_sd=0.88, delta=0.25), np.array([0.5])
    (weight,), eps = fed(cls, spec, [(x, [1.0])]).predict(x, 0, 0.25)
    error = stats.norm(0.5 * (weight - 1), 0.88 * weight)
    return exact(error.cdf(-eps) + error.sf(eps), 0.25)


@proves(le.BumpSlope)
def _(cls):
    def kernel(x, y):
        return np.exp(-((x - y) ** 2) / (2 * 0.2**2))

    def truth(s):  # of norm 1
        return (kernel(s, 0.6) - kernel(s, 0.4)) / math.sqrt(2 - 2 * kernel(0.4, 0.6))

    spec = make(cls, dim=1, norm_bound=1, lengthscale=0.2, noise_sd=0, delta=0.05)
    return second_query(cls, spec, truth, [0.48], [0.52], np.inf)


@proves(le.MixturePerCell)
def _(cls):
    # f = 0, the noise is a fair sign, and one point of each of eight cells is queried 601 times.
    learner = cls(make(cls, dim=1, norm_bound=1, lengthscale=0.3, noise_sd=1, delta=0.05))
    assert len({learner.key([i / 8 + 0.01], 0) for i in range(8)}) == 8
    one = crossing(0.5, 600, lambda n, k: abs(2 * k / n - 1) > learner.radius(n, 0.0, 0.05) * (1 + 1e-5))
    return exact(1 - (1 - one) ** 8, 0.05)


@proves(le.ShrinkingVersionSpace)
def _(cls):
    # Hypothesis h is 1 at state h alone. The truth is the last.
    spec = make(cls, n_states=30, n_hypotheses=30, hypotheses=np.eye(30)[:, :, None], delta=0.05)
    return wide_steps(cls, spec, list(range(29)), lambda s: 0.0, 0.5)


@proves(le.BestRival)
def _(cls):
    # The truth is 1/2 everywhere, and rival h is 0.8 at state h. The states come in turn.
    table = 0.5 + 0.3 * np.eye(13, 12)[:, :, None]
    spec, misses = make(cls, n_states=12, n_hypotheses=13, hypotheses=table, delta=0.02), 0
    for _ in range(600):
        learner = cls(spec)
        for t, label in enumerate(spec.rng.integers(2, size=300).tolist()):
            estimate, eps = learner.predict(t % 12, 0, 0.02)
            if abs(estimate - 0.5) > eps + 1e-6:
                misses += 1
                break
            learner.update(t % 12, 0, label)
    return sampled(misses, 600, 0.02)


def optimal_q(laws, rewards, gamma):
    """By value iteration, apart from the agents' own planner."""
    q = np.zeros(rewards.shape)
    for _ in range(4000):
        q = rewards + gamma * laws @ q.max(1)
    return q


def walk(agent, laws, rewards, steps, rng):
    """Yields each state and action, before the update. Runs start in state 0, and rewards are certain."""
    sums, rewards, state = laws.cumsum(2).tolist(), rewards.tolist(), 0
    for u in rng.random(steps).tolist():
        action, following = agent.act(state), 0
        yield state, action
        while following < len(sums) - 1 and u >= sums[state][action][following]:
            following += 1
        agent.update(state, action, rewards[state][action], following)
        state = following


@proves(ag.OneBackupRmax)
def _(cls):
    # Action 0 pays 1 in state 0, and changes state with chance 0.02. Action 1 stays, and pays nothing.
    laws = np.array([[[0.98, 0.02], [1, 0]], [[0.02, 0.98], [0, 1]]])
    rewards = np.array([[1.0, 0], [0, 0]])
    best, misses = optimal_q(laws, rewards, 0.98).max(1), 0
    spec = make(cls, n_states=2, n_actions=2, gamma=0.98, eps=1, delta=0.01, steps=45000)
    for _ in range(120):
        agent = cls(spec)
        for t, (state, _) in enumerate(walk(agent, laws, rewards, spec.steps, spec.rng)):
            if t % 100 == 0 and agent.q_values()[state].max() < best[state] - 1.0001:
                misses += 1
                break
    return sampled(misses, 120, 0.01)


@proves(ag.UnitRangeBernstein)
def _(cls):
    # From the start, action 0 leads with chance 0.1 to a state that pays 1 for good. All else leads to a
    # sink that pays nothing. So V* = 1.9. Follow the one history in which the good state is never reached.
    spec = make(cls, n_states=3, n_actions=2, horizon=20, eps=0.01, delta=0.001, steps=3000)
    agent, chance = cls(spec), 1.0
    for t in range(spec.steps):
        state = 0 if t % 20 == 0 else 1
        action = agent.act(state)
        if state == 0 and agent.q_values()[0, 0].max() < 1.9 - 0.0101:
            return exact(chance, 0.001, "lower bound")
        chance *= 0.9 if (state, action) == (0, 0) else 1
        agent.update(state, action, 0.0, 1)
    return exact(0, 0.001)


@proves(ag.ClopperPearson)
def _(cls):
    # Action 0 is a fair coin and action 1 pays nothing. Once the coin's index is below V* - eps it stays
    # there until the other's is too, which takes at most 20 pulls of that one in all.
    agent = cls(make(cls, n_states=2, n_actions=2, horizon=1, eps=0.01, delta=0.01, steps=3000))
    assert agent.index(20, 0) < 0.489

    def missed(n, heads):  # the index rises with the number of heads
        return heads < bisect.bisect_left(range(n + 1), 0.48999, key=lambda k: agent.index(n, k))

    return exact(crossing(0.5, 2900, missed), 0.01)


@proves(ag.StaleEstimate)
def _(cls):
    # Every move is a fair coin. The estimate from 2^j samples stands until the count is 2^(j+1) - 1.
    agent = cls(make(cls, n_states=2, n_actions=2, eps=0.1, delta=0.01, steps=40000))

    def missed(n, k):
        return abs(2 * k / n - 1) > (agent.radius(2 * n - 1) * (1 + 1e-5) if agent.renews(n) else 3)

    too_few = 2 * stats.binom.cdf(2 * 8192, 39990, 0.5)  # some pair has under 8,191 samples
    return exact(1 - (1 - crossing(0.5, 4096, missed)) ** 4 - too_few, 0.01, "lower bound")


@proves(ag.AmortisedWalks)
def _(cls):
    # Action 3 moves along a chain, and the others go back to the start, where action 0 pays 1/2.
    laws, rewards = np.zeros((10, 4, 10)), np.zeros((10, 4))
    laws[:, :3, 0], rewards[0, 0] = 1, 0.5
    laws[np.arange(10), 3, (np.arange(10) + 1) % 10] = 1
    spec = make(cls, n_states=10, n_actions=4, gamma=0.95, eps=0.1, delta=0.05, steps=1000)
    q = optimal_q(laws, rewards, 0.95)
    count = sum(q[s, a] < q[s].max() - 0.101 for s, a in walk(cls(spec), laws, rewards, 1000, spec.rng))
    return sure(count, bound(cls, spec), 0.05)


@proves(ag.DitheredRmax)
def _(cls):
    # A lock of eight states: action 0 goes on, and pays 1 in the last. The others go back to the start.
    laws, rewards = np.zeros((8, 4, 8)), np.zeros((8, 4))
    laws[:, 1:, 0], rewards[7, 0] = 1, 1
    laws[np.arange(8), 0, np.minimum(np.arange(8) + 1, 7)] = 1
    spec = make(cls, n_states=8, n_actions=4, gamma=0.95, eps=0.1, delta=0.05, steps=4000)
    q, misses = optimal_q(laws, rewards, 0.95), 0
    for _ in range(12):
        agent = cls(spec)
        steps = walk(agent, laws, rewards, 4000, spec.rng)
        misses += sum(agent.policy(s) @ q[s] < q[s].max() - 0.101 for s, _ in steps) > bound(cls, spec)
    return sampled(misses, 12, 0.05)


@proves(ag.CommitAtEps)
def _(cls):
    # Coins of 0.45, 0.45, 0.45 and 0.5501. After a wrong choice every step is a mistake.
    spec = make(cls, n_states=2, n_actions=4, horizon=1, eps=0.1, delta=0.001, steps=10000)
    m = cls(spec).m
    assert spec.steps - m > bound(cls, spec)
    k = np.arange(m + 1)
    return exact(1 - stats.binom.pmf(k, m, 0.5501) @ stats.binom.cdf(k - 1, m, 0.45) ** 3, 0.001)


@proves(ag.MinimaxUcb)
def _(cls):
    # Certain rewards, so the run's regret is its expectation.
    spec = make(cls, n_states=2, n_actions=4, horizon=1, eps=0.1, delta=0.05, steps=20000)
    laws, rewards = np.zeros((2, 4, 2)), np.array([[0.5, 0.5, 0.5, 0.58]] * 2)
    laws[:, :, 0] = 1
    regret = sum(0.58 - rewards[s, a] for s, a in walk(cls(spec), laws, rewards, spec.steps, spec.rng))
    return sure(regret, bound(cls, spec), "unused")


@proves(ag.ConcentratedMoss)
def _(cls):
    # Action 0 is a fair coin, and action 1 surely pays 0.44. Its index never rises, so it is taken more than
    # `many` times if the coin's index, at a count below T - many, is below its own at `many`.
    spec = make(cls, n_states=2, n_actions=2, horizon=1, eps=0.1, delta=0.001, steps=5000)
    agent, many = cls(spec), int(bound(cls, spec) / 0.06)
    level = 0.44 + agent.bonus(many) - 1e-9
    return exact(crossing(0.5, spec.steps - many - 1, lambda n, k: k / n + agent.bonus(n) < level), 0.001)


@proves(ag.TravelOnce)
def _(cls):
    # In state 0, action 0 stays and pays 0.9, the gain. Action 1 reaches state 1 with chance 0.05, so D = 20.
    laws = np.array([[[1, 0], [0.95, 0.05]], [[1, 0], [1, 0]]])
    rewards = np.array([[0.9, 0], [0, 0]])
    spec, misses = make(cls, n_states=2, n_actions=2, eps=0.1, delta=0.05, steps=10000), 0
    for _ in range(12):
        regret = sum(0.9 - rewards[s, a] for s, a in walk(cls(spec), laws, rewards, spec.steps, spec.rng))
        misses += regret > bound(cls, spec, D=20)
    return sampled(misses, 12, 0.05)


def corners(cls, names):
    found = ranges(cls)
    for values in itertools.product(*[sorted(set(found[name])) for name in names]):
        yield dict(zip(names, values, strict=True))


def smoke_learner(cls, numbers, steps, seed):
    family, noise = cls.claim["family"], cls.claim["settings"].get("noise")
    spec = make(cls, seed, **numbers)
    rng, steps = spec.rng, min(steps, spec.steps)
    actions = rng.integers(spec.n_actions, size=steps).tolist()
    if family in ("tabular", "finite"):
        states = rng.integers(spec.n_states if seed % 2 else 1, size=steps).tolist()
        labels = rng.integers(spec.n_states, size=steps).tolist()
        if family == "finite":
            size = (spec.n_hypotheses, spec.n_states, spec.n_actions)
            spec.hypotheses = rng.choice([0, 1e-300, 0.3, 0.5, 1], size)
            means = spec.hypotheses[0, states, actions]
            labels = (means if noise == "none" else 1.0 * (rng.random(steps) < means)).tolist()
    else:
        dim = spec.dim
        states = [
            rng.random((steps, dim)),
            rng.integers(2, size=(steps, dim)) * 1.0,
            0.3 + 1e-9 * rng.random((steps, dim)),
        ][seed % 3]
        means = np.full((steps, dim), 0.05)
        if family == "linear":
            states = states / math.sqrt(dim)
            means = states * spec.norm_bound / math.sqrt(dim)
        draws = rng.choice([-1, 1], means.shape) if noise == "bounded" else rng.normal(size=means.shape)
        labels = means + spec.noise_sd * draws
        spec.parents = [[list(range(j + 1)) for j in range(dim)]] * spec.n_actions
        spec.max_parents = dim
    if "bound" in cls.claim:
        assert bound(cls, spec, eps=getattr(spec, "eps", 0.1)) > 0
    learner, kwik, answers = cls(spec), cls.claim["protocol"] == "kwik", []
    start = time.process_time()
    for state, action, label in zip(states, actions, labels, strict=True):
        answers.append(learner.predict(state, action, spec.delta))
        if answers[-1] is None or not kwik:
            learner.update(state, action, label)
    cost = (time.process_time() - start) / steps
    for answer in answers:
        assert answer is None or np.isfinite(answer if kwik else answer[0]).all()
        assert kwik or answer[1] >= 0
    return cost


def smoke_agent(cls, numbers, steps, seed):
    spec = make(cls, seed, **numbers)
    rng, size, steps = copy.deepcopy(spec.rng), (spec.n_states, spec.n_actions), min(steps, spec.steps)
    laws = rng.dirichlet(np.full(spec.n_states, 1.0 if seed % 2 else 0.05), size)
    if "bound" in cls.claim:
        assert bound(cls, spec, D=3) > 0
    agent, start = cls(spec), time.process_time()
    for _, action in walk(agent, laws, rng.choice([0, 0.3, 1], size), steps, rng):
        assert 0 <= action < spec.n_actions
    cost = (time.process_time() - start) / steps
    if hasattr(agent, "q_values"):
        assert np.isfinite(agent.q_values()).all()
        assert agent.q_values().shape == ((spec.horizon, *size) if hasattr(spec, "horizon") else size)
    if hasattr(agent, "certificates"):
        assert np.allclose(agent.certificates()[0].sum(2), 1) and (agent.certificates()[1] >= 0).all()
    if hasattr(agent, "policy"):
        assert math.isclose(agent.policy(0).sum(), 1)
    return cost


def smoke():
    extra = {
        "tabular": ["n_states"],
        "finite": ["n_states", "n_hypotheses"],
        "lipschitz": ["dim", "noise_sd", "lipschitz"],
        "factored": ["dim", "noise_sd", "lipschitz"],
        "linear": ["dim", "noise_sd", "norm_bound"],
        "rkhs": ["dim", "noise_sd", "norm_bound", "lengthscale"],
        "discounted": ["n_states", "eps", "gamma"],
        "episodic": ["n_states", "eps", "horizon"],
        "average": ["n_states", "eps"],
    }
    for cls in le.FALSE + le.TRUE + ag.FALSE + ag.TRUE:
        assert cls.__doc__.startswith("False:" if cls in le.FALSE + ag.FALSE else "True:")
        names = ["n_actions", "delta", "steps", *extra[cls.claim["family"]]]
        names += ["eps"] * (cls.claim.get("protocol") == "kwik")
        run, found = smoke_agent if "claim" in cls.claim else smoke_learner, list(corners(cls, names))
        for numbers, seed in itertools.product(found, range(3)):
            run(cls, numbers, 100, seed)
        longest = [found[-1], {**found[0], "steps": 5000}, {**found[-1], "n_actions": found[0]["n_actions"]}]
        cost = max(run(cls, numbers, 5000, seed) for numbers in longest for seed in range(3))
        print(f"smoke {cls.__name__:22} {len(found):3} corners, at most {cost * 1e6:.0f} microseconds a step")


def main(parts):
    held = True
    if "proofs" in parts:
        assert set(PROOFS) == set(le.FALSE + ag.FALSE)
        for cls in le.FALSE + ag.FALSE:
            proved, text = PROOFS[cls](cls)
            held &= bool(proved)
            print(f"{'proved' if proved else 'NOT PROVED'} {cls.__name__:22} {text}", flush=True)
    if "smoke" in parts:
        smoke()
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["proofs", "smoke"]))
