import numpy as np


class Counts:
    """Empirical frequencies, with Weissman's L1 radius for a fixed number of samples."""

    def __init__(self, spec):
        self.counts = np.zeros((spec.n_states, spec.n_actions, spec.n_states))

    def predict(self, state, action, delta):
        counts = self.counts[state, action]
        n = counts.sum()
        if n == 0:
            return counts, 2.0
        return counts / n, np.sqrt(2 * np.log((2 ** len(counts) - 2) / delta) / n)

    def update(self, state, action, next_state):
        self.counts[state, action, next_state] += 1
