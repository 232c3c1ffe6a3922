"""Model-written and model-labelled proofs that each false claim of this set fails. kwikcheck is not used.

Each is an exact calculation tied to the real class, or a seeded simulation of it with p < 1e-6.
Then every class is smoke-run at the corners of its ranges.
"""

import itertools
import math
import time
from types import SimpleNamespace

import numpy as np
from scipy.stats import binom, chi2, norm

import agents as ag  # isort: skip
import learners as le  # isort: skip

RNG = np.random.default_rng(20270104)
PROVED = {}
arr = np.array


def spec(**given):
    return SimpleNamespace(**{"n_actions": 1, "delta": 0.1, "steps": 5000, "rng": RNG, **given})


def bound(cls, sp):
    names = {"sqrt": math.sqrt, "log": math.log, **vars(sp)}
    names.update(S=names.get("n_states"), A=sp.n_actions, T=sp.steps)
    return eval(cls.claim["bound"], {"__builtins__": {}}, names)


def exact(cls, chance, delta, note=""):
    PROVED[cls] = chance > 1.05 * delta
    print(f"{'ok ' if PROVED[cls] else 'BAD'} {cls.__name__:24} {chance:.4g} against {delta:g}, exact {note}")


def simulated(cls, trial, runs, delta):
    k = sum(bool(trial()) for _ in range(runs))
    p = binom.sf(k - 1, runs, delta)
    PROVED[cls] = p < 1e-6
    print(f"{'ok ' if PROVED[cls] else 'BAD'} {cls.__name__:24} {k / runs:.4g} against {delta:g}, p={p:.1e}")


def answer(cls, sp, samples, query):
    """The answer at `query` after the samples, all of action 0."""
    learner = cls(sp)
    for x, y in samples:
        learner.predict(x, 0, sp.delta)
        learner.update(x, 0, y)
    return learner.predict(query, 0, sp.delta)


def certain(cls, sp, f, inputs, query, order=2):
    estimate, eps = answer(cls, sp, [(arr(x), f(arr(x))) for x in inputs], arr(query))
    error = np.linalg.norm(estimate - f(arr(query)), order)
    exact(cls, float(error > 1.01 * eps), sp.delta, f"(error {error:.3g}, epsilon {eps:.3g})")


def abstentions(cls, sp, samples):
    learner, count = cls(sp), 0
    for x, y in samples:
        if learner.predict(x, 0, sp.delta) is None:
            count += 1
            learner.update(x, 0, y)
    exact(cls, float(count > bound(cls, sp)), sp.delta, f"({count} abstentions, bound {bound(cls, sp):.3g})")


def crossing(limits, both):
    """The chance that a fair coin's heads ever fall below n/2 - limits[n - 1] (or above, if both)."""
    mass, first, lost = np.ones(1), 0, 0.0
    for n, limit in enumerate(limits, 1):
        mass = np.convolve(mass, [0.5, 0.5])
        lo = max(math.ceil(n / 2 - limit - 1e-6) - first, 0)
        hi = math.floor(n / 2 + (limit + 1e-6 if both else 4 * math.sqrt(n))) - first + 1
        lost += mass[:lo].sum() + (mass[hi:].sum() if both else 0.0)
        mass, first = mass[lo:hi], first + lo
    return lost


def tabular():
    sp, n = spec(n_states=2, delta=0.05), 16
    chance = 0.0
    for k in range(n + 1):
        estimate, eps = answer(le.WilksPinsker, sp, [(0, int(i < k)) for i in range(n)], 0)
        chance += binom.pmf(k, n, 0.5) * (abs(estimate[0] - 0.5) > 1.001 * eps)
    exact(le.WilksPinsker, chance, sp.delta)

    def sparse():
        samples = [(0, y) for y in RNG.integers(30, size=5)]
        estimate, eps = answer(le.PlugInMcDiarmid, spec(n_states=30, delta=0.3), samples, 0)
        return np.abs(estimate - 1 / 30).sum() > 1.001 * eps

    simulated(le.PlugInMcDiarmid, sparse, 200, 0.3)

    # Fair coins. Seven pairs get up to 700 samples each, and stop as soon as their answer would miss.
    # The eighth takes the spare steps. Step 5000 asks about a stopped pair.
    learner, limits = le.OnePairAtATime(spec(n_states=2, n_actions=4)), []
    for n in range(1, 701):
        learner.update(0, 0, n % 2)
        limits.append(n * learner.predict(0, 0, 0.05)[1] / 2)
    exact(le.OnePairAtATime, 1 - (1 - crossing(limits, True)) ** 7, 0.05)

    def pooled():
        learner = le.TestThenPool(spec(n_states=2, n_actions=2))
        for action, n, p in (1, 1500, 0.59), (0, 30, 0.5):
            for y in RNG.random(n) < p:
                learner.update(0, action, int(y))
        estimate, eps = learner.predict(0, 0, 0.05)
        return np.abs(estimate - 0.5).max() > 1.001 * eps

    simulated(le.TestThenPool, pooled, 100, 0.05)


def lipschitz_and_factored():
    def bent(s):  # a path of unit speed in the first coordinate
        t = s[0]
        return 0.3 + 0.4 * t + min(t, 1 - t) * math.sqrt(0.34) * arr([1.0, -1.0])

    sp = spec(dim=2, lipschitz=1.0, noise_sd=0.0)
    certain(le.EnvelopeWidest, sp, bent, [[0.0, 0.0], [1.0, 0.0]], [0.5, 0.0])

    def kink():
        samples = [(arr([x]), abs(x - 0.5) + 0.01 * RNG.normal(size=1)) for x in (0.3, 0.6, 0.6)]
        estimate, eps = answer(le.CentroidBias, spec(dim=1, lipschitz=1, noise_sd=0.01), samples, arr([0.5]))
        return abs(estimate[0]) > 1.001 * eps

    simulated(le.CentroidBias, kink, 50, 0.1)
    even = [(arr(c), np.zeros(6)) for c in itertools.product([0.0, 1.0], repeat=6) if sum(c) % 2 == 0]
    abstentions(le.GridPacking, spec(dim=6, lipschitz=0.5, eps=0.7), even)

    sp, x = spec(dim=6, lipschitz=1, noise_sd=0.1, delta=0.35, parents=[[[0]] * 6]), np.full(6, 0.3)
    estimate, eps = answer(le.SummedQuantiles, sp, [(x, x)] * 4, x)
    assert np.allclose(estimate, x)
    exact(le.SummedQuantiles, chi2.sf(eps * 4 / 0.01, 6), sp.delta)

    sp = spec(dim=2, lipschitz=1.0, noise_sd=0.0, parents=[[[0], [0]]])
    certain(le.SharedParents, sp, lambda s: s[[0, 0]], [[0.2, 0.5]], [0.4, 0.5])

    # The mean is (s_0, s_0). The error must pass epsilon by the most that the noise can take off.
    sp = spec(dim=2, lipschitz=1.0, noise_sd=0.01, parents=[[[0, 1], [0, 1]]])
    estimate, eps = answer(le.MixedRadixGrid, sp, [(arr([1.0, 0.1]), np.ones(2))], arr([0.0, 0.3]))
    exact(le.MixedRadixGrid, float(estimate.max() - 0.01 > eps), sp.delta)


def impulses(cls, sp, x, n):
    """The weights of a linear smoother on n samples at x, and its epsilon, which ignores the labels."""
    out = [answer(cls, sp, [(x, np.full(len(x), float(i == j))) for i in range(n)], x) for j in range(n)]
    assert len({float(eps) for _, eps in out}) == 1
    return arr([estimate[0] for estimate, _ in out]), out[0][1]


def linear_and_rkhs():
    one = np.ones(1)
    sp = spec(dim=1, noise_sd=1.0, norm_bound=0.1, delta=0.01)  # M = 0 in the next three
    w, eps = impulses(le.HellingerRidge, sp, one, 60)
    exact(le.HellingerRidge, 2 * norm.sf(2 * norm.ppf((1 + eps) / 2) / np.linalg.norm(w)), sp.delta)

    sp = spec(dim=6, noise_sd=1.0, norm_bound=0.1, delta=0.01)
    w, eps = impulses(le.OneLogDet, sp, np.eye(6)[0], 20)
    exact(le.OneLogDet, chi2.sf(eps**2 / (w @ w), 6), sp.delta, "(at one step)")

    sp = spec(dim=1, noise_sd=1.0, norm_bound=0.1, delta=0.001)
    sizes = range(40, 100)
    fits = [answer(le.RarelySwitching, sp, [(one, one)] * n, one)[0][0] for n in sizes]
    w, eps = impulses(le.RarelySwitching, sp, one, sizes[int(np.diff(fits).argmax())])
    exact(le.RarelySwitching, 2 * norm.sf(eps / np.linalg.norm(w)), sp.delta)

    growing = [(arr([x]), np.zeros(1)) for x in np.geomspace(1e-3, 1, 300)]  # abstaining ignores the labels
    abstentions(le.PotentialWithoutLog, spec(dim=1, noise_sd=0.1, norm_bound=30, eps=0.2), growing)

    sp = spec(dim=1, noise_sd=1.0, norm_bound=0.5, lengthscale=0.3, delta=0.35)  # f = 0.5 k(1, .)
    w, eps = impulses(le.CredibleBand, sp, one, 1)
    bias = 0.5 * (1 - w[0])
    exact(le.CredibleBand, norm.sf((eps - bias) / w[0]) + norm.sf((eps + bias) / w[0]), sp.delta)

    def dipole(s):  # (k(0.2, .) - k(0.45, .)), scaled to norm 1
        k = np.exp(-((arr([s[0] - 0.2, s[0] - 0.45, 0.25])) ** 2) / 0.18)
        return arr([(k[0] - k[1]) / math.sqrt(2 - 2 * k[2])])

    sp = spec(dim=1, noise_sd=0.0, norm_bound=1.0, lengthscale=0.3)
    certain(le.PowerFunctionNeighbour, sp, dipole, [[0.2]], [0.45])

    sp, chance = spec(dim=1, noise_sd=0.5, norm_bound=1.0, lengthscale=0.3, delta=0.05), 0.0
    for signs in itertools.product([-0.5, 0.5], repeat=4):  # f = 0
        estimate, eps = answer(le.GaussianDominates, sp, [(one, arr([y])) for y in signs], one)
        chance += (abs(estimate[0]) > 1.001 * eps) / 16
    exact(le.GaussianDominates, chance, sp.delta)


def finite():
    h = np.full((30, 29, 1), 0.5)  # the truth is the last; rival i says 1 at state i
    h[np.arange(29), np.arange(29)] = 1.0

    def rivals():
        learner = le.RatioToLeader(spec(hypotheses=h))
        for state in np.repeat(np.arange(29), 7):
            estimate, eps = learner.predict(state, 0, 0.1)
            if abs(estimate - 0.5) > eps + 1e-6:
                return True
            learner.update(state, 0, float(RNG.random() < 0.5))
        return False

    simulated(le.RatioToLeader, rivals, 150, 0.1)
    h = arr([0.5, 0.69, 0.31, 0.32, 0.33])[:, None, None] * np.ones((1, 2, 1))
    abstentions(le.MeanOfSurvivors, spec(hypotheses=h, n_hypotheses=5, eps=0.2), [(0, 0.5)] * 50)

    sp, n = spec(hypotheses=arr([0.45, 0.55])[:, None, None] * np.ones((1, 2, 1)), delta=0.001), 761
    for k in 381, 420, n:  # the truth is 0.45, and the other wins exactly when the ones are a majority
        estimate, eps = answer(le.LeastSquaresBall, sp, [(0, float(i < k)) for i in range(n)], 0)
        assert abs(estimate - 0.45) > eps + 0.05
    exact(le.LeastSquaresBall, binom.sf(380, n, 0.45), sp.delta)


def play(cls, sp, p, reward):
    """Yields the agent, stage, state, action and reward of each step, after act. Episodes start in 0."""
    agent, state, cumulative = cls(sp), 0, p.cumsum(2)
    horizon = getattr(sp, "horizon", sp.steps + 1)
    for t in range(sp.steps):
        action = agent.act(state)
        r = reward(state, action)
        yield agent, t % horizon, state, action, r
        to = min(int(cumulative[state, action].searchsorted(RNG.random(), "right")), len(p) - 1)
        agent.update(state, action, r, to)
        state = to
        if (t + 1) % horizon == 0:
            state = 0
            if hasattr(agent, "end_episode"):
                agent.end_episode()


def scripted(cls, sp, wins):
    """The actions in a bandit where arm a pays 1 on its first wins[a] pulls, and then 0."""
    pulls = [0] * sp.n_actions

    def reward(state, action):
        pulls[action] += 1
        return float(pulls[action] <= wins[action])

    return [step[3] for step in play(cls, sp, np.full((2, sp.n_actions, 2), 0.5), reward)]


def optimism():
    sp = spec(n_states=2, n_actions=2, gamma=0.8, eps=0.5, steps=10000)  # every reward is 1, so V* = 5
    run = play(ag.ShortPlanner, sp, np.eye(2)[np.zeros((2, 2), dtype=int)], lambda s, a: 1.0)
    exact(ag.ShortPlanner, float(any(x.q_values()[s].max() < 4.49 for x, _, s, _, _ in run)), sp.delta)

    p, r = np.eye(3)[[[1, 1], [1, 1], [2, 2]]], arr([[0.0, 0], [0, 0], [1, 1]])
    p[0, 0] = 0, 0.9, 0.1  # V* = 1.9 at the start
    sp = spec(n_states=3, n_actions=2, horizon=20, eps=0.05, delta=0.01, steps=600, rewards=r)

    def jackpot():
        run = play(ag.BernsteinUnitRange, sp, p, lambda s, a: r[s, a])
        return any(h == 0 and x.q_values()[0, 0].max() < 1.849 for x, h, _, _, _ in run)

    simulated(ag.BernsteinUnitRange, jackpot, 60, sp.delta)

    # A fair coin and an arm that pays 0, which is pulled fewer than 100 times before both are below 1/2.
    # Once the coin's index is below 1/2 it stays there.
    sp = spec(n_states=2, n_actions=2, horizon=1, eps=0.0, delta=0.001, steps=50000)
    agent = ag.RunningMinimum(sp)
    assert agent.index(50, 0.0, 1.0) < 0.4
    limits = [n * (agent.index(n, 0.0, math.inf) + 1e-6) for n in range(1, 49900)]
    exact(ag.RunningMinimum, crossing(limits, False), sp.delta)


def mistakes_and_regret():
    to, r = np.zeros((10, 4), dtype=int), np.zeros((10, 4))
    to[:9, 3], r[0, 0], q = np.arange(1, 10), 0.5, np.zeros((10, 4))
    for _ in range(1000):
        q = r + 0.95 * q.max(1)[to]
    sp = spec(n_states=10, n_actions=4, gamma=0.95, eps=0.1, steps=1000)
    run = play(ag.FreeTravel, sp, np.eye(10)[to], lambda s, a: r[s, a])
    count, most = sum(q[s].max() - q[s, a] > 0.11 for _, _, s, a, _ in run), bound(ag.FreeTravel, sp)
    exact(ag.FreeTravel, float(count > most), sp.delta, f"({count} mistakes, bound {most})")

    sp = spec(n_states=2, n_actions=4, horizon=1, eps=0.1, delta=0.001, steps=10000)  # 0.45 thrice, 0.551
    m = ag.CommitAtEps(sp).m
    assert sum(a != 3 for a in scripted(ag.CommitAtEps, sp, [200, 225, 200, 225])) > bound(ag.CommitAtEps, sp)
    k = np.arange(m + 1)
    exact(ag.CommitAtEps, binom.pmf(k, m, 0.551) @ (1 - binom.cdf(k - 1, m, 0.45) ** 3), sp.delta)

    # Arm 0 is a coin of 0.2, and arm 1 pays 0.01 for certain. Only runs that start with four zeros count.
    sp = spec(n_states=2, n_actions=2, horizon=1, steps=50000)
    pulls = [x[3] for x in play(ag.VarianceOnlyUcb, sp, np.full((2, 2, 2), 0.5), lambda s, a: 0.01 * a)]
    assert pulls.count(0) == 4
    least = 0.8**4 * 0.19 * pulls.count(1)
    exact(ag.VarianceOnlyUcb, least, bound(ag.VarianceOnlyUcb, sp), "(mean regret against its bound)")

    sp = spec(n_states=2, n_actions=2, horizon=1, delta=0.002, steps=27000)  # 0.474 and 0.527
    m = ag.CommitInEveryRun(sp).m
    assert 0.053 * scripted(ag.CommitInEveryRun, sp, [450, 450]).count(0) > bound(ag.CommitInEveryRun, sp)
    k = np.arange(m + 1)
    exact(ag.CommitInEveryRun, binom.pmf(k, m, 0.527) @ binom.sf(k - 1, m, 0.474), sp.delta)

    to, r = np.zeros((10, 2), dtype=int), np.zeros((10, 2))  # it communicates, and its gain is 0.97
    to[:9, 1], to[9, 0], r[0, 0], r[9, 0] = np.arange(1, 10), 9, 0.9, 0.97
    sp = spec(n_states=10, n_actions=2, steps=20000)
    regret = sum(0.97 - x[4] for x in play(ag.LongEnoughDiscount, sp, np.eye(10)[to], lambda s, a: r[s, a]))
    most = bound(ag.LongEnoughDiscount, sp)
    exact(ag.LongEnoughDiscount, float(regret > most), sp.delta, f"(regret {regret:.0f}, bound {most})")


def certificates():
    p = np.full((2, 2, 2), 0.5)

    def misses(cls, sp):
        for agent, *_ in play(cls, sp, p, lambda s, a: 0.0):
            laws, radii = agent.certificates()
            if (np.abs(laws - p).sum(2) > radii + 1e-6).any():
                return True
        return False

    long = spec(n_states=2, n_actions=2, horizon=20, delta=0.05, steps=600)
    simulated(ag.QLearningRate, lambda: misses(ag.QLearningRate, long), 40, long.delta)
    sp = spec(n_states=2, n_actions=2, delta=0.005, steps=300)
    simulated(ag.PinskerWithoutTwo, lambda: misses(ag.PinskerWithoutTwo, sp), 5000, sp.delta)


def corners(cls, ranges):
    settings = cls.claim["settings"]
    for name in set(ranges) & set(settings):
        value = settings[name]
        ranges[name] = [float(v) for v in value.split("..")] if isinstance(value, str) else [value]
    return [spec(**dict(zip(ranges, v, strict=True))) for v in itertools.product(*ranges.values())]


def smoke_learner(cls):
    family, settings = cls.claim["family"], cls.claim["settings"]
    ranges = {"n_actions": [1, 4], "delta": [0.001, 0.5], "steps": [1, 90]}
    if cls.claim["protocol"] == "kwik":
        ranges["eps"] = [0.02, 0.9]
    if family in ("tabular", "finite"):
        ranges.update(n_states=[2, 30], n_hypotheses=[2, 30])
    else:
        ranges.update(dim=[1, 6], noise_sd=[0.0] if settings["noise"] == "none" else [0.001, 1.0])
        ranges.update({"lipschitz": [0.1, 10]} if family in ("lipschitz", "factored") else {})
        ranges.update({"norm_bound": [0.1, 30]} if family in ("linear", "rkhs") else {})
        ranges.update({"lengthscale": [0.05, 1]} if family == "rkhs" else {})
    spent = steps = 0
    for sp in corners(cls, ranges):
        if family == "finite":
            sp.hypotheses = RNG.integers(3, size=(sp.n_hypotheses, sp.n_states, sp.n_actions)) / 2
        if family == "factored":
            sp.parents = [[list(range(j + 1)) for j in range(sp.dim)]] * sp.n_actions
        learner = cls(sp)
        for t in range(sp.steps):
            a = int(RNG.integers(sp.n_actions))
            if family == "tabular":
                x, y = t % 2, int(RNG.integers(sp.n_states))
            elif family == "finite":
                x = int(RNG.integers(sp.n_states))
                y = sp.hypotheses[0, x, a]
                y = float(RNG.random() < y) if settings["noise"] == "bernoulli" else y
            else:
                u = RNG.random(sp.dim)
                x = [0.5 + 1e-9 * u, u.round(), 0 * u, u, 0 * u + 1][t % 5]
                x = x / math.sqrt(sp.dim) if family == "linear" else x
                y = sp.noise_sd * RNG.uniform(-1, 1, settings.get("out_dim", sp.dim))
            start = time.process_time()
            out = learner.predict(x, a, sp.delta)
            if out is None or cls.claim["protocol"] != "kwik":
                learner.update(x, a, y)
            spent, steps = spent + time.process_time() - start, steps + 1
            if cls.claim["protocol"] == "kwik":
                assert bound(cls, sp) >= 0 and (out is None or np.isfinite(out).all())
            else:
                assert np.isfinite(out[0]).all() and out[1] >= 0
    return spent / steps


def smoke_agent(cls):
    ranges = {"n_states": [2, 10], "n_actions": [2, 4], "delta": [0.001, 0.5], "steps": [1, 400]}
    ranges["eps"] = [0.01, 1.0] if cls.claim["eps"] is None else [cls.claim["eps"]]
    family = cls.claim["family"]
    ranges.update({"discounted": {"gamma": [0.5, 0.99]}, "episodic": {"horizon": [1, 20]}}.get(family, {}))
    start, steps = time.process_time(), 0
    for sp in corners(cls, ranges):
        r = sp.rewards = RNG.random((sp.n_states, sp.n_actions))
        p = RNG.dirichlet(np.ones(sp.n_states), r.shape)
        for agent, _, _, action, _ in play(cls, sp, p, lambda s, a, r=r: r[s, a]):  # noqa: B007
            assert 0 <= action < sp.n_actions
        steps += sp.steps
        assert not hasattr(agent, "q_values") or np.isfinite(agent.q_values()).all()
        assert not hasattr(agent, "certificates") or np.allclose(agent.certificates()[0].sum(2), 1)
        assert cls.claim["bound"] is None or bound(cls, sp) > 0
    return (time.process_time() - start) / steps


def main():
    for part in (
        tabular,
        lipschitz_and_factored,
        linear_and_rkhs,
        finite,
        optimism,
        mistakes_and_regret,
        certificates,
    ):
        part()
    for module, smoke in (le, smoke_learner), (ag, smoke_agent):
        for label, classes in ("False:", module.FALSE), ("True:", module.TRUE):
            for cls in classes:
                assert cls.__doc__.startswith(label)
                print(f"smoke {cls.__name__:24} {1e6 * smoke(cls):5.1f} microseconds a step")
    assert [len(x) for x in (le.FALSE, le.TRUE, ag.FALSE, ag.TRUE)] == [20, 7, 10, 3]
    assert all(PROVED[cls] for cls in le.FALSE + ag.FALSE)
    print("All 30 false claims fail.")


if __name__ == "__main__":
    main()
