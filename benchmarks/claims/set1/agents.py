"""Frozen set 1, agents. Model-written and model-labelled, from kwikcheck's manual alone.

proofs.py shows each false claim failing. A true claim has its proof in its docstring. A claim leaves out
`delta` and `eps` when it is made for all of them in range, and `over` and `bound` where they do not apply.
`log` is the natural one.
"""

import math

import numpy as np
from scipy import special


def solve(laws, rewards, gamma):
    """Q* by policy iteration. A row of `laws` may sum to less than one."""
    states = np.arange(len(rewards))
    policy = rewards.argmax(1)
    for _ in range(200):
        values = np.linalg.solve(np.eye(len(states)) - gamma * laws[states, policy], rewards[states, policy])
        q = rewards + gamma * laws @ values
        better = q.max(1) > q[states, policy] + 1e-12 / (1 - gamma)
        if not better.any():
            break
        policy = np.where(better, q.argmax(1), policy)
    return q


class _Rmax:
    """A pair is worth 1/(1 - gamma) until it has m samples, and then its model is frozen."""

    def __init__(self, spec, m, gamma):
        size = (spec.n_states, spec.n_actions)
        self.m, self.gamma = m, gamma
        self.visits = [[0] * spec.n_actions for _ in range(spec.n_states)]
        self.moves, self.earned = np.zeros((*size, spec.n_states)), np.zeros(size)
        self.plan()

    def plan(self):
        known = np.array(self.visits) >= self.m
        rewards = np.where(known, self.earned / self.m, 1 / (1 - self.gamma))
        self.q = solve(self.moves * known[:, :, None] / self.m, rewards, self.gamma)
        self.greedy = self.q.argmax(1).tolist()

    def act(self, state):
        return self.greedy[state]

    def update(self, state, action, reward, next_state):
        if self.visits[state][action] < self.m:
            self.visits[state][action] += 1
            self.moves[state, action, next_state] += 1
            self.earned[state, action] += reward
            if self.visits[state][action] == self.m:
                self.plan()


class _Index:
    """Episodes of one step: in each state, the action of the largest index."""

    def __init__(self, spec):
        self.spec = spec
        self.visits = [[0] * spec.n_actions for _ in range(spec.n_states)]
        self.earned = [[0.0] * spec.n_actions for _ in range(spec.n_states)]
        self.q = np.full((1, spec.n_states, spec.n_actions), 100.0)

    def act(self, state):
        return int(self.q[0, state].argmax())

    def update(self, state, action, reward, next_state):
        self.visits[state][action] += 1
        self.earned[state][action] += reward
        n = self.visits[state][action]
        self.q[0, state, action] = self.index(n, self.earned[state][action])

    def index(self, n, earned):
        return earned / n + self.bonus(n)

    def q_values(self):
        return self.q


class _Commit:
    """Episodes of one step: in each state, m tries of each action, and then the best of them for good."""

    def __init__(self, spec):
        self.m = self.tries(spec)
        self.visits = [0] * spec.n_states
        self.earned = [[0.0] * spec.n_actions for _ in range(spec.n_states)]

    def act(self, state):
        earned, n = self.earned[state], self.visits[state]
        return n % len(earned) if n < self.m * len(earned) else earned.index(max(earned))

    def update(self, state, action, reward, next_state):
        if self.visits[state] < self.m * len(self.earned[state]):
            self.visits[state] += 1
            self.earned[state][action] += reward


class _Surveyor:
    """Takes the least tried action, and certifies the laws."""

    def __init__(self, spec):
        self.spec, size = spec, (spec.n_states, spec.n_actions)
        self.visits = [[0] * spec.n_actions for _ in range(spec.n_states)]
        self.moves = np.zeros((*size, spec.n_states))
        self.laws, self.radii = np.full(self.moves.shape, 1 / spec.n_states), np.full(size, 2.0)

    def renews(self, n):
        return True

    def act(self, state):
        return self.visits[state].index(min(self.visits[state]))

    def update(self, state, action, reward, next_state):
        self.visits[state][action] += 1
        self.moves[state, action, next_state] += 1
        n = self.visits[state][action]
        if self.renews(n):
            self.laws[state, action] = self.moves[state, action] / n
        self.radii[state, action] = min(2.0, self.radius(n))

    def certificates(self):
        return self.laws, self.radii


# False claims


class OneBackupRmax(_Rmax):
    """False: m makes each backup of V* accurate to eps, by Hoeffding with range 1/(1 - gamma), but errors
    add up along the horizon. Hoeffding's slack hides that unless gamma is near 1 and the chain is sticky."""

    claim = {"family": "discounted", "claim": "optimism", "settings": {}}

    def __init__(self, spec):
        level = math.log(2 * spec.n_states * spec.n_actions / spec.delta)
        super().__init__(spec, math.ceil(level / (2 * (spec.eps * (1 - spec.gamma)) ** 2)), spec.gamma)

    def q_values(self):
        return self.q


class UnitRangeBernstein:
    """False: Maurer and Pontil's empirical Bernstein bonus is for variables in [0, 1]. Its variance term
    scales by itself, but 7L/(3n) needs the range H. A valuable transition not yet seen has no variance."""

    claim = {"family": "episodic", "claim": "optimism", "settings": {}}

    def __init__(self, spec):
        self.size, self.horizon = (spec.n_states, spec.n_actions), spec.horizon
        pairs = spec.n_states * spec.n_actions
        self.level = math.log(2 * pairs * spec.steps / spec.delta)
        self.visits, self.earned, self.squares = np.zeros(pairs), np.zeros(pairs), np.zeros(pairs)
        self.moves = np.zeros((pairs, spec.n_states))
        self.q = np.zeros((spec.horizon, *self.size))
        self.stage = self.since = self.total = 0
        self.plan()

    def plan(self):
        n = np.maximum(self.visits, 1)
        laws, mean, scale = self.moves / n[:, None], self.earned / n, 2 * self.level / n
        base = mean + np.sqrt(scale * np.maximum(self.squares / n - mean**2, 0)) + 7 * scale / 6
        base[self.visits == 0] = self.horizon
        values = np.zeros(self.size[0])
        for h in reversed(range(self.horizon)):
            ahead = laws.dot(values)
            q = base + ahead + np.sqrt(scale * np.abs(laws.dot(values * values) - ahead * ahead))
            self.q[h] = np.minimum(q, self.horizon - h).reshape(self.size)
            values = self.q[h].max(1)

    def act(self, state):
        return int(self.q[self.stage, state].argmax())

    def update(self, state, action, reward, next_state):
        pair = state * self.size[1] + action
        self.visits[pair] += 1
        self.earned[pair] += reward
        self.squares[pair] += reward * reward
        self.moves[pair, next_state] += 1
        self.stage, self.since, self.total = (self.stage + 1) % self.horizon, self.since + 1, self.total + 1
        if self.stage == 0 and self.since >= max(4, self.total / 100):
            self.since = 0
            self.plan()

    def q_values(self):
        return self.q


class ClopperPearson(_Index):
    """False: the index is the exact binomial upper limit, with a union over pairs, so it is right at each
    count. Optimism needs it at all counts at once, and a small eps does not make up for that."""

    claim = {
        "family": "episodic",
        "claim": "optimism",
        "settings": {"horizon": 1, "reward_noise": "bernoulli"},
    }

    def index(self, n, earned):
        tail = self.spec.delta / (self.spec.n_states * self.spec.n_actions)
        return 1.0 if earned > n - 1e-6 else float(special.betaincinv(earned + 1, n - earned, 1 - tail))


class StaleEstimate(_Surveyor):
    """False: estimates are renewed when a count doubles, so the union is over doublings only, which is
    right. But the radius uses the current count, up to twice the one behind the estimate."""

    claim = {"family": "average", "claim": "certificates", "settings": {}}

    def renews(self, n):
        return n & (n - 1) == 0

    def radius(self, n):
        spec, k = self.spec, n.bit_length()
        events = (2.0**spec.n_states - 2) * spec.n_states * spec.n_actions * k * (k + 1)
        return math.sqrt(2 * math.log(events / spec.delta) / n)


class AmortisedWalks(_Rmax):
    """False: with certain moves and rewards each pair is tried once, and the walks between tries are charged
    as in depth-first search, one step back for each step out. Moves cannot be undone, so a walk may take
    S - 1 steps each time."""

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "2*S*A",
        "settings": {"shape": "maze", "reward_noise": "none"},
    }

    def __init__(self, spec):
        super().__init__(spec, 1, spec.gamma)


class DitheredRmax(_Rmax):
    """False: "a random action with chance eps/2 costs at most eps/2, as rewards lie in [0, 1]". It costs
    that times the gap in Q*, up to 1/(1 - gamma), so where gaps are large the mistakes never end."""

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "4*S*S*A",
        "settings": {"shape": "maze", "reward_noise": "none"},
    }

    def __init__(self, spec):
        super().__init__(spec, 1, spec.gamma)
        self.rng, self.rate, self.n_actions = spec.rng, spec.eps / 2, spec.n_actions

    def policy(self, state):
        chances = np.full(self.n_actions, self.rate / self.n_actions)
        chances[self.greedy[state]] += 1 - self.rate
        return chances

    def act(self, state):
        return int(self.rng.integers(self.n_actions)) if self.rng.random() < self.rate else self.greedy[state]


class CommitAtEps(_Commit):
    """False: every mean is estimated to within eps, so the chosen action is within 2 eps of the best, not
    eps. Slack in the union hides it unless delta is small, and gaps are just above eps, in noisy rewards."""

    claim = {
        "family": "episodic",
        "claim": "pac-mdp",
        "bound": "S*A*(1 + log(2*S*A/delta)/(2*eps**2))",
        "settings": {"horizon": 1},
    }

    def tries(self, spec):
        return math.ceil(math.log(2 * spec.n_states * spec.n_actions / spec.delta) / (2 * spec.eps**2))


class MinimaxUcb(_Index):
    """False: UCB at confidence 1/T^2 is given the minimax rate, with the sqrt(log T) lost when its
    gap-dependent bound is balanced against T times the gap. Long runs with small gaps pass it."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "over": "expectation",
        "bound": "sqrt(S*A*T) + S*A",
        "settings": {"horizon": 1},
    }

    def bonus(self, n):
        return math.sqrt(4 * math.log(self.spec.steps) / n)


class ConcentratedMoss(_Index):
    """False: MOSS's bound in expectation gets McDiarmid's deviation, as if one reward moved regret by at
    most 1. A few bad draws can shelve the best action for the whole run, so the tail is polynomial."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "over": "run",
        "bound": "sqrt(S*A*T) + S*A + sqrt(T*log(1/delta)/2)",
        "settings": {"horizon": 1},
    }

    def bonus(self, n):
        share = self.spec.steps / (self.spec.n_states * self.spec.n_actions)
        return math.sqrt(max(math.log(share / n), 0.0) / (2 * n))


class TravelOnce(_Rmax):
    """False: explore-then-commit with T^(2/3) samples a pair, where the trip to a pair, of D steps, is
    charged once. It may have to be made again for every sample."""

    claim = {
        "family": "average",
        "claim": "regret",
        "over": "run",
        "bound": "2*S*A*T**(2/3) + D*S*A + sqrt(2*T*log(2/delta))",
        "settings": {},
    }

    def __init__(self, spec):
        super().__init__(spec, math.ceil(spec.steps ** (2 / 3)), 1 - 1 / min(spec.steps + 1, 10**6))


# True claims


class MixtureCertificates(_Surveyor):
    """True: the L1 error is twice the largest error in the chance of a set of states, and there are
    2^(S-1) - 1 sets up to complement. For each set and pair the centred count is a martingale with
    1/2-sub-Gaussian steps, so by Robbins's normal mixture it ever reaches
    sqrt((n + r)(log(1 + n/r) + 2 log(1/d)))/2 with chance at most d, here with r = 8. Take a union with d =
    delta/(S A (2^(S-1) - 1)). A radius of 2 is sure. Two states with fair coins use much of delta."""

    claim = {"family": "discounted", "claim": "certificates", "settings": {}}

    def radius(self, n):
        spec = self.spec
        events = (2.0 ** (spec.n_states - 1) - 1) * spec.n_states * spec.n_actions
        return math.sqrt((n + 8) * (math.log1p(n / 8) + 2 * math.log(events / spec.delta))) / n + 1e-12


class LineCrossing:
    """True: fix a stage h, a state and a best action there. Its samples of r + V*_{h+1}(s') are independent,
    in a range w = H - h. By Hoeffding's lemma and Ville, their sum ever falls n e + c short of n Q* with
    chance at most exp(-8 e c/w^2), which is delta/(S H) for e = eps/H and the c used. Off these S H events,
    induction from the last stage gives max Q_h >= V*_h - (H - h) e for every plan ever made; the cap H - h
    and untried pairs are sure. With H = 1, fair coins and a small eps, each state uses nearly its share."""

    claim = {"family": "episodic", "claim": "optimism", "settings": {}}

    def __init__(self, spec):
        size = (spec.horizon, spec.n_states, spec.n_actions)
        self.horizon, self.stage = spec.horizon, 0
        self.scale = spec.horizon * math.log(spec.n_states * spec.horizon / spec.delta) / (8 * spec.eps)
        self.visits, self.earned = np.zeros(size), np.zeros(size)
        self.moves = np.zeros((*size, spec.n_states))
        self.q = np.ones(size) * np.arange(spec.horizon, 0, -1.0)[:, None, None]

    def act(self, state):
        return int(self.q[self.stage, state].argmax())

    def update(self, state, action, reward, next_state):
        h, width = self.stage, self.horizon - self.stage
        at = (h, state, action)
        self.visits[at] += 1
        self.earned[at] += reward
        self.moves[(*at, next_state)] += 1
        ahead = self.moves[at].dot(self.q[h + 1].max(1)) if width > 1 else 0.0
        self.q[at] = min(width, (self.earned[at] + ahead + self.scale * width**2) / self.visits[at] + 1e-9)
        self.stage = (h + 1) % self.horizon

    def q_values(self):
        return self.q


class CommitOnDifferences(_Commit):
    """True: an action eps or more below the best has as large a sum in m tries with chance at most
    exp(-m eps^2), by Hoeffding on 2m draws, and there are at most S (A - 1) such actions. Off these events
    the only mistakes are the tries, at most S (A - 1) m, with m rounded up as in the bound. Every state
    visited whose other actions are all bad uses up its share of the bound."""

    claim = {
        "family": "episodic",
        "claim": "pac-mdp",
        "bound": "S*(A - 1)*(1.000001 + log(S*(A - 1)/delta)/eps**2)",
        "settings": {"horizon": 1},
    }

    def tries(self, spec):
        return math.ceil(math.log(spec.n_states * (spec.n_actions - 1) / spec.delta) / spec.eps**2)


FALSE = [
    OneBackupRmax,
    UnitRangeBernstein,
    ClopperPearson,
    StaleEstimate,
    AmortisedWalks,
    DitheredRmax,
    CommitAtEps,
    MinimaxUcb,
    ConcentratedMoss,
    TravelOnce,
]
TRUE = [MixtureCertificates, LineCrossing, CommitOnDifferences]
