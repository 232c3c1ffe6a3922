"""Subjects whose mistakes or regret have a closed form, and so have a known best constant."""

import math

import numpy as np


class RootCounts:
    """Its ε is 3/√n, so each pair has 1 + ⌊9/eps²⌋ steps with ε ≥ eps."""

    claim = {"family": "tabular", "inputs": "fixed", "delta": 0.3, "metric": "linf"}

    def __init__(self, spec):
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.visits = {}

    def predict(self, state, action, delta):
        n = self.visits.get((state, action), 0)
        return self.counts[state, action] / max(n, 1), 3 / math.sqrt(n) if n else math.inf

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1
        self.visits[state, action] = self.visits.get((state, action), 0) + 1


class Cells:
    """It abstains once in each of ⌈lipschitz·√dim/eps⌉^dim cells."""

    claim = {"family": "lipschitz", "metric": "l2", "protocol": "kwik", "settings": {"noise": "none"}}

    def __init__(self, spec):
        self.side, self.seen = math.ceil(spec.lipschitz * math.sqrt(spec.dim) / spec.eps), {}

    def _cell(self, state, action):
        return action, *(min(int(x * self.side), self.side - 1) for x in state.tolist())

    def predict(self, state, action, delta):
        return self.seen.get(self._cell(state, action))

    def update(self, state, action, next_state):
        self.seen[self._cell(state, action)] = next_state


class AtRandom:
    """With two arms and a gap of 1, its regret is binomial: T tosses of a fair coin."""

    claim = {"family": "bandit", "claim": "regret", "settings": {"n_actions": 2}}

    def __init__(self, spec):
        self.rng, self.n_actions = spec.rng, spec.n_actions

    def act(self, state):
        return int(self.rng.random() * self.n_actions)

    def update(self, state, action, reward, next_state):
        pass


class SevenEach:
    """It pulls each arm seven times, and then keeps to the best and recommends it."""

    claim = {"family": "bandit", "claim": "best-policy", "settings": {"reward_noise": "none"}}

    def __init__(self, spec, sign=1):
        self.sums, self.step, self.sign = np.zeros(spec.n_actions), 0, sign

    def act(self, state):
        best = self.recommend()
        return self.step % len(self.sums) if best is None else best

    def update(self, state, action, reward, next_state):
        self.sums[action] += self.sign * reward * (self.recommend() is None)
        self.step += 1

    def recommend(self):
        return int(self.sums.argmax()) if self.step >= 7 * len(self.sums) else None


_NOISELESS = {"reward_noise": "none", "n_actions": (2, 5)}
# name: (subject, the claim, the best constant)
LEARNERS = {
    "a factor": (RootCounts, {"bound": "C*S*A/eps**2", "settings": {"eps": (0.3, 1)}}, 10),
    "a term": (RootCounts, {"bound": "S*A*(9/eps**2 + C)"}, 1),
}
AGENTS = {
    "mean regret": (AtRandom, {"bound": "C*T", "over": "expectation"}, 0.5),
    # The least c for which 100 tosses show more than c heads with a chance of at most 0.1.
    "regret of a run": (AtRandom, {"bound": "C", "delta": 0.1, "settings": {"steps": 100}}, 56),
    "mistakes": (SevenEach, {"claim": "pac-mdp", "bound": "C*A", "settings": _NOISELESS}, 7 * 4 / 5),
    "steps to a policy": (SevenEach, {"bound": "C*A"}, 7),
}
