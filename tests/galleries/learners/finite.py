"""Learners that are told a finite class holding the truth."""

import numpy as np


class Enumeration:
    """Correct: the truth is never dropped, and each abstention drops a hypothesis that is not the truth."""

    claim = {
        "family": "finite",
        "metric": "linf",
        "scope": "run",
        "inputs": "adaptive",
        "protocol": "kwik",
        "bound": "n_hypotheses - 1",
    }
    tolerance = 2.0

    def __init__(self, spec):
        self.eps = spec.eps
        self.alive = np.array(spec.hypotheses)

    def predict(self, state, action, delta):
        values = self.alive[:, state, action]
        low, high = values.min(), values.max()
        return (low + high) / 2 if high - low <= self.tolerance * self.eps else None

    def update(self, state, action, next_state):
        self.alive = self.alive[self.alive[:, state, action] == next_state]


class EnumerationTooTolerant(Enumeration):
    """Broken: answers when the midpoint may be a quarter more than eps from the truth."""

    tolerance = 2.5


class EnumerationWithHalvingBound(Enumeration):
    """Broken: log2 of the class bounds the errors of a majority vote, not abstentions."""

    claim = Enumeration.claim | {"bound": "ceil(log(n_hypotheses) / log(2))"}
