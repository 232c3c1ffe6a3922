"""Subjects that are broken until the line below is edited. The tests copy this file."""

import math

import numpy as np
from hypothesis import strategies as st

MENDED = False


class Counts:
    claim = {
        "family": "tabular",
        "inputs": "fixed",
        "delta": 0.1,
        "settings": {"n_states": 4, "steps": (1, 12)},
    }

    def __init__(self, spec, note=""):
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        n = max(counts.sum(), 1)
        return counts / n, math.sqrt(2 * math.log(2 ** (len(counts) if MENDED else -1) / delta) / n)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1


class Forgetful:
    """Without noise it needs one sample of each input, but it keeps only those of action 0."""

    claim = {
        "family": "finite",
        "protocol": "kwik",
        "metric": "linf",
        "bound": "n_states * n_actions",
        "settings": {"noise": "none", "n_states": 120, "n_actions": 4, "steps": (1, 1000)},
    }

    def __init__(self, spec):
        self.seen = {}

    def predict(self, state, action, delta):
        return self.seen.get((state, action))

    def update(self, state, action, sample):
        if MENDED or action == 0:
            self.seen[state, action] = [sample]


class Arms:
    """It pulls each arm `pulls` times in turn, and then keeps to the best so far."""

    def __init__(self, spec):
        self.spec, self.pulls = spec, 60 if MENDED else 1
        self.visits, self.paid = np.zeros(spec.n_actions), np.zeros(spec.n_actions)

    def q_values(self):
        bonus = np.sqrt(math.log(200 / self.spec.delta) / np.maximum(self.visits, 1e-9)) * MENDED
        return np.where(self.visits, self.paid / np.maximum(self.visits, 1) + bonus, 1)[None]

    def act(self, state):
        return int(self.visits.argmin() if self.recommend() is None else self.recommend())

    def update(self, state, action, reward, next_state):
        self.visits[action] += 1
        self.paid[action] += reward

    def recommend(self):
        return None if self.visits.min() < self.pulls else int((self.paid / self.visits).argmax())


def two_coins():
    from kwikcheck.worlds.finite.world import FiniteWorld

    return FiniteWorld.of(np.ones((1, 2, 1)), [[0.3, 0.7]], bernoulli=True)


def hoeffding(samples, delta):
    radius = math.sqrt(math.log(2 / delta) / (2 * len(samples))) / (1 if MENDED else 3)
    return samples.mean() - radius, samples.mean() + radius


def norms(x):
    return 0, np.abs(x).sum(), (math.sqrt(len(x)) if MENDED else 1) * np.linalg.norm(x)


class Extremes:
    '''The """ largest
    import sys; sys.exit(7)
    of n draws is above the median. {{ 1 / 0 }} \\'''

    scenarios = st.fixed_dictionaries({"n": st.integers(1, 3), "name": st.just("'); sys.exit(7) #\n\r")})
    allowed = 0.05

    def run(self, scenario, rng):
        return bool(rng.standard_normal(scenario["n"] + 5 * MENDED).max() < 0)


class Thing:
    pass


class OfObjects:
    scenarios = st.builds(Thing)
    allowed = 0

    def run(self, scenario, rng):
        return True
