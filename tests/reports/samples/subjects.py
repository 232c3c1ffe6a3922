"""What the stored results checked. They replay from here, so an edit changes what they test."""

import math

import numpy as np
from hypothesis import strategies as st


class Counts:
    """Empirical frequencies, with `scale` times Weissman's L1 radius, or `cap` if that is less."""

    def __init__(self, spec, scale=1.0, cap=2.0):
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))
        self.scale, self.cap = scale, cap

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        n = counts.sum()
        if n == 0:
            return counts, 2.0
        return counts / n, min(self.scale * math.sqrt(2 * math.log(2 ** len(counts) / delta) / n), self.cap)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1


class Crashes(Counts):
    def update(self, state, action, next_state):
        print("about to divide")
        return 1 / 0


class Nearest:
    """The sample nearest to the state, with `scale` times the Gaussian tail bound for its noise."""

    def __init__(self, spec, scale=1.0):
        self.spec, self.scale, self.seen = spec, scale, []

    def predict(self, state, action, delta):
        if not self.seen:
            return [0.0], math.inf
        distance, sample = min((float(np.linalg.norm(state - at)), sample) for at, sample in self.seen)
        noise = self.scale * self.spec.noise_sd * math.sqrt(2 * math.log(2 / delta))
        return [sample], self.spec.lipschitz * distance + noise

    def update(self, state, action, sample):
        self.seen.append((state, float(np.ravel(sample)[0])))


class Ridge:
    """Its radius holds for inputs that are fixed beforehand, and not for those that follow the noise."""

    def __init__(self, spec):
        self.spec, self.gram, self.moment = spec, np.eye(spec.dim) * 1e-6, np.zeros(spec.dim)

    def predict(self, state, action, delta):
        weights = np.linalg.solve(self.gram, state)
        noise = self.spec.noise_sd * math.sqrt(2 * math.log(2 / delta))
        return [weights @ self.moment], math.sqrt(weights @ state) * (noise + 1e-3 * self.spec.norm_bound)

    def update(self, state, action, sample):
        self.gram += np.outer(state, state)
        self.moment += state * np.ravel(sample)[0]


class Coin:
    spec = {"n_actions": 1}

    def __init__(self, chance=0.5):
        self.chance = chance

    def draw_input(self, rng):
        return "toss", 0

    def sample(self, state, action, rng):
        return float(rng.random() < self.chance)

    def mean(self, state, action):
        return self.chance


Coin.worlds = st.floats(0, 1).map(Coin)


class Mean:
    """Its radius shrinks too fast."""

    def __init__(self, spec):
        self.total = self.n = 0

    def predict(self, state, action, delta):
        return (self.total / self.n, 0.3 / self.n) if self.n else (0.5, 0.5)

    def update(self, state, action, sample):
        self.total, self.n = self.total + sample, self.n + 1


class Uniform:
    """An agent that never learns."""

    def __init__(self, spec):
        self.spec = spec

    def act(self, state):
        return int(self.spec.rng.integers(self.spec.n_actions))

    def update(self, state, action, reward, next_state):
        pass


def two_coins(rng):
    return np.ones((1, 2, 1)), rng.random((1, 2))
