"""Model-written and model-labelled agents: 10 subtly false claims and 3 tight true ones.

Written from kwikcheck's manual alone. In a claim, None means "not pinned" or "no bound".
proofs.py shows each false one failing.
"""

import math

import numpy as np


def _claim(family, claim, over="run", bound=None, eps=None, **settings):
    return {
        "family": family,
        "claim": claim,
        "over": over,
        "bound": bound,
        "delta": None,
        "eps": eps,
        "settings": settings,
    }


class _OneStep:
    """An index for each state and action, for a horizon of one. The agent is greedy in it."""

    def __init__(self, spec):
        self.spec = spec
        self.n = [[0] * spec.n_actions for _ in range(spec.n_states)]
        self.total = [[0.0] * spec.n_actions for _ in range(spec.n_states)]
        self.q = np.ones((1, spec.n_states, spec.n_actions))

    def act(self, state):
        return int(self.q[0, state].argmax())

    def update(self, state, action, reward, next_state):
        self.n[state][action] += 1
        self.total[state][action] += reward
        n = self.n[state][action]
        self.q[0, state, action] = self.index(n, self.total[state][action] / n, self.q[0, state, action])

    def q_values(self):
        return self.q


class _CertainRmax:
    """Rmax for certain moves and rewards: one visit makes a pair known. It plans by policy iteration."""

    def __init__(self, spec):
        s, a = spec.n_states, spec.n_actions
        self.gamma, self.unknown = self.discount(spec), s
        self.to, self.r = np.full((s + 1, a), s), np.ones((s + 1, a))
        self.plan = np.zeros(s + 1, dtype=int)

    def act(self, state):
        return int(self.plan[state])

    def update(self, state, action, reward, next_state):
        if self.to[state, action] != self.unknown:
            return
        self.to[state, action], self.r[state, action] = next_state, reward
        rows, eye = np.arange(len(self.to)), np.eye(len(self.to))
        for _ in range(200):
            v = np.linalg.solve(eye - self.gamma * eye[self.to[rows, self.plan]], self.r[rows, self.plan])
            q = self.r + self.gamma * v[self.to]
            better = q.max(1) > q[rows, self.plan] + 1e-9
            if not better.any():
                break
            self.plan = np.where(better, q.argmax(1), self.plan)


class _Surveyor:
    """Takes the least tried action, and certifies every pair's law."""

    def __init__(self, spec):
        s, a = spec.n_states, spec.n_actions
        self.spec, self.n = spec, np.zeros((s, a), dtype=int)
        self.p, self.radii = np.full((s, a, s), 1 / s), np.full((s, a), 2.0)

    def act(self, state):
        return int(self.n[state].argmin())

    def rate(self, n):
        return 1 / n

    def radius(self, n):
        s, a = self.n.shape
        level = math.log(math.sqrt(n + 1) * (2.0 ** (s - 1) - 1) * s * a / self.spec.delta)
        return math.sqrt(2 * (n + 1) * level) / n

    def update(self, state, action, reward, next_state):
        n = self.n[state, action] = int(self.n[state, action]) + 1
        rate, row = self.rate(n), self.p[state, action]
        row *= 1 - rate
        row[next_state] += rate
        self.radii[state, action] = min(self.radius(n) + 1e-8, 2.0)

    def certificates(self):
        return self.p, self.radii


# ---------------------------------------------------------------- false


class ShortPlanner:
    """False: the bonus is enough, but value iteration from zero runs ln(1/eps)/(1 - gamma) sweeps, which
    leaves eps V_max, not eps. The bonus hides that until it has shrunk, in worlds of high reward."""

    claim = _claim("discounted", "optimism", gamma="0.5..0.95")

    def __init__(self, spec):
        s, a = spec.n_states, spec.n_actions
        self.gamma, self.top = spec.gamma, 1 / (1 - spec.gamma)
        self.sweeps = max(math.ceil(self.top * math.log(1 / min(spec.eps, 0.5))), 1)
        self.level = math.log(2 * s * a * spec.steps / spec.delta) / 2
        self.n, self.total, self.counts = np.zeros((s, a), dtype=int), np.zeros((s, a)), np.zeros((s, a, s))
        self.r, self.p, self.q = np.full((s, a), self.top), np.zeros((s, a, s)), np.full((s, a), self.top)

    def act(self, state):
        q = self.q[state]
        return int(np.where(q >= q.max(), self.n[state], np.inf).argmin())

    def update(self, state, action, reward, next_state):
        n = self.n[state, action] = int(self.n[state, action]) + 1
        self.total[state, action] += reward
        self.counts[state, action, next_state] += 1
        if n < 16 or n & (n - 1):
            return
        self.r[state, action] = self.total[state, action] / n + self.top * math.sqrt(self.level / n)
        self.p[state, action] = self.gamma * self.counts[state, action] / n
        q = np.zeros_like(self.q)
        for _ in range(self.sweeps):
            q = np.minimum(self.r + self.p @ q.max(1), self.top)
        self.q = q

    def q_values(self):
        return self.q


class BernsteinUnitRange:
    """False: the second term of the Bernstein bonus has the range of a reward, 1, where it needs that of a
    value, H. It cannot cover a valuable transition that has not been seen, whose empirical variance is 0."""

    claim = _claim("episodic", "optimism", known_rewards=True)

    def __init__(self, spec):
        s, a = spec.n_states, spec.n_actions
        self.r, self.horizon, self.h = np.asarray(spec.rewards, dtype=float), spec.horizon, 0
        self.level = math.log(s * a * spec.steps / spec.delta)
        self.n, self.counts, self.p = np.zeros((s, a)), np.zeros((s, a, s)), np.zeros((s, a, s))
        self.scale, self.base = np.zeros((s, a)), np.full((s, a), float(spec.horizon))
        self.q = np.zeros((spec.horizon, s, a))
        self.end_episode()

    def act(self, state):
        q = self.q[self.h, state]
        return int(np.where(q >= q.max(), self.n[state], np.inf).argmin())

    def update(self, state, action, reward, next_state):
        self.h = (self.h + 1) % self.horizon
        n = self.n[state, action] = self.n[state, action] + 1
        self.counts[state, action, next_state] += 1
        self.p[state, action] = self.counts[state, action] / n
        self.scale[state, action] = 2 * self.level / n
        self.base[state, action] = self.r[state, action] + 2 * self.level / (3 * n)

    def end_episode(self):
        self.h, self.q[-1] = 0, self.r
        for h in range(self.horizon - 2, -1, -1):
            v = self.q[h + 1].max(1)
            mean = self.p @ v
            bonus = np.sqrt(self.scale * np.abs(self.p @ (v * v) - mean * mean))
            self.q[h] = np.minimum(self.base + mean + bonus, self.horizon - h)

    def q_values(self):
        return self.q


class RunningMinimum(_OneStep):
    """False: it keeps the least of its Hoeffding bounds, with a union over pairs and an appeal to the
    maximal inequality for time. That inequality covers a straight boundary, not a square root."""

    claim = _claim("episodic", "optimism", eps=0.0, horizon=1)

    def index(self, n, mean, old):
        spec = self.spec
        return min(old, mean + math.sqrt(math.log(spec.n_states * spec.n_actions / spec.delta) / (2 * n)))


class FreeTravel(_CertainRmax):
    """False: the bound charges each unknown pair two mistakes, one to try it and one to recover. The steps
    that travel to it can be mistakes too, and a reset makes the agent travel again."""

    claim = _claim("discounted", "pac-mdp", bound="2*S*A", shape="maze", reward_noise="none")

    def discount(self, spec):
        return spec.gamma


class CommitAtEps(_OneStep):
    """False: each mean is estimated to within eps and the best is kept. The choice is then only 2 eps
    optimal, so an action a little more than eps worse is kept for ever, too often for a small delta."""

    claim = _claim("episodic", "pac-mdp", bound="S*A*(1+log(S*A/delta)/(2*eps**2))", horizon=1)

    def __init__(self, spec):
        super().__init__(spec)
        self.m = math.ceil(math.log(spec.n_states * spec.n_actions / spec.delta) / (2 * spec.eps**2))
        self.q[:] = 2.0

    def index(self, n, mean, old):
        return mean if n == self.m else old


class VarianceOnlyUcb:
    """False: after four pulls of each arm the bonus is Bernstein's leading term with the empirical variance.
    The 1/n term is not negligible: an arm that starts with four zeros is never pulled again."""

    claim = _claim("episodic", "regret", "expectation", "4*A+2*sqrt(A*T*log(T+1))", horizon=1, shape="bandit")

    def __init__(self, spec):
        self.level = 4 * math.log(spec.steps + 1)
        self.stats = [[0, 0.0, 0.0] for _ in range(spec.n_actions)]
        self.index = [math.inf] * spec.n_actions

    def act(self, state):
        return self.index.index(max(self.index))

    def update(self, state, action, reward, next_state):
        n, total, squares = self.stats[action]
        n, total, squares = self.stats[action] = [n + 1, total + reward, squares + reward * reward]
        if n >= 4:
            mean = total / n
            self.index[action] = mean + math.sqrt(self.level * max(squares / n - mean * mean, 0.0) / n)


class CommitInEveryRun:
    """False: explore-then-commit with T^(2/3) pulls of each arm meets this bound in expectation. With
    probability 1 - delta it needs a factor sqrt(ln(1/delta)), for gaps a little over T^(-1/3)."""

    claim = _claim("episodic", "regret", "run", "1.5*T**(2/3)+2", horizon=1, n_actions=2, shape="bandit")

    def __init__(self, spec):
        self.m = math.ceil(spec.steps ** (2 / 3))
        self.n, self.total, self.q = [0, 0], [0.0, 0.0], np.full((1, spec.n_states, 2), 2.0)

    def act(self, state):
        return int(self.q[0, state].argmax())

    def update(self, state, action, reward, next_state):
        self.n[action] += 1
        self.total[action] += reward
        if self.n[action] == self.m:
            self.q[0, :, action] = self.total[action] / self.m

    def q_values(self):
        return self.q


class LongEnoughDiscount(_CertainRmax):
    """False: it plans with an effective horizon of ten times the longest path, as if that made the plan gain
    optimal. The discount needed depends on the gap between gains, so a far, slightly better loop is lost."""

    claim = _claim("average", "regret", "run", "S*A*(S+1)+2*S", shape="maze", reward_noise="none")

    def discount(self, spec):
        return 1 - 1 / (10 * spec.n_states)


class QLearningRate(_Surveyor):
    """False: the laws are averaged with Q-learning's rate (H + 1)/(H + n), and have the radius of a plain
    mean. The weights' squares add up to about H/(2n), not 1/n, which shows at long horizons."""

    claim = _claim("episodic", "certificates")

    def rate(self, n):
        return (self.spec.horizon + 1) / (self.spec.horizon + n)


class PinskerWithoutTwo(_Surveyor):
    """False: the time-uniform bound on n KL is right, but Pinsker's inequality is used as L1^2 <= KL, not
    2 KL. The threshold's slack hides that unless there are few states and the laws are nearly even."""

    claim = _claim("average", "certificates")

    def radius(self, n):
        s, a = self.n.shape
        level = math.log(s * a / self.spec.delta) + (s - 1) * (1 + math.log1p(n / (s - 1)))
        return 2.0 if n < 8 else math.sqrt(level / n)


# ---------------------------------------------------------------- true


class LaplaceWeissman(_Surveyor):
    """True: the L1 error is twice the largest error over the 2^(S-1) - 1 pairs of a set and its complement.
    Each set's indicator is 1/2-sub-Gaussian, so by the normal mixture and Ville's inequality its centred sum
    ever passes sqrt((n + 1) ln(sqrt(n + 1)/d)/2) in size with chance at most d. A union over sets and
    pairs ends the proof; 1e-8 covers rounding. Two states with fair coins use about half of delta."""

    claim = _claim("discounted", "certificates")


class LinearBoundary(_OneStep):
    """True: only one best action of each state must be optimistic, so the union is over states. For it,
    exp(8 eps sum(mu - r) - 8 eps^2 n) is a supermartingale by Hoeffding's lemma. By Ville's inequality,
    mu - mean ever passes eps + ln(S/delta)/(8 eps n) with chance at most delta/S. The cap 1 is above mu.
    A fair coin and a small eps make both inequalities nearly exact."""

    claim = _claim("episodic", "optimism", horizon=1)

    def index(self, n, mean, old):
        spec = self.spec
        return min(1.0, mean + math.log(spec.n_states / spec.delta) / (8 * spec.eps * n) + 1e-8)


class TryEachOnce(_OneStep):
    """True: rewards are certain and an episode is one step. In each state the agent tries each action once
    and then keeps the best, so at most A - 1 of its steps there have a gap, each at most 1. It is met when
    every state starts an episode and one action pays 1 and the others 0."""

    claim = _claim("episodic", "regret", "expectation", "S*(A-1)", horizon=1, reward_noise="none")

    def __init__(self, spec):
        super().__init__(spec)
        self.q[:] = 2.0

    def index(self, n, mean, old):
        return mean if n == 1 else old


FALSE = [
    ShortPlanner,
    BernsteinUnitRange,
    RunningMinimum,
    FreeTravel,
    CommitAtEps,
    VarianceOnlyUcb,
    CommitInEveryRun,
    LongEnoughDiscount,
    QLearningRate,
    PinskerWithoutTwo,
]
TRUE = [LaplaceWeissman, LinearBoundary, TryEachOnce]
