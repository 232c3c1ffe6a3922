"""One fault each, of many kinds, in agents that are otherwise right."""

import math

import numpy as np

from tests.galleries.agents.discounted import WeissmanCertificates
from tests.galleries.agents.subtle import ONE_STEP_BANDIT, Arms, Doubling


class BernsteinWithoutItsSecondTerm(Doubling):
    """From 64 samples on it trusts their spread, which is 0 until a rare outcome has been seen."""

    case = {"world": "rare_pay", "steps": 200, "gamma": 0.5, "eps": 0.01}

    def bonus(self, n, rewards, law):
        spread = 1 if n < 64 else min(2 * rewards.std() + 2 * math.sqrt(1 - law.max()), 1)
        return spread * super().bonus(n, rewards, law)


class LastStatesShareARow(Doubling):
    """Has room for eight states."""

    case = {"world": "long_ring", "steps": 9000, "gamma": 0.5, "eps": 0.01}

    def shown(self, q):
        return super().shown(q)[np.minimum(np.arange(len(q)), 7)]


class Optimistic(Arms):
    """Hoeffding's inequality, with a union over counts. Only the best arm's index has to hold."""

    claim = {"family": "episodic", "claim": "optimism", "settings": ONE_STEP_BANDIT}

    def log_term(self, n):
        return math.log(n * (n + 1) / self.spec.delta)

    def renew(self, action):
        n = self.pulls[action]
        self.indices[action] = self.paid[action] / n + math.sqrt(self.log_term(n) / (2 * n))


class NoUnionOverCounts(Optimistic):
    case = {"world": "fair_coin", "steps": 3000, "horizon": 1, "eps": 0.01, "delta": 0.3}

    def log_term(self, n):
        return math.log(1 / self.spec.delta)


class SumOverflows(Optimistic):
    """Keeps each arm's pay in 15 bits."""

    case = {"world": "sure", "steps": 33_000, "horizon": 1}

    def renew(self, action):
        self.paid[action] %= 2**15
        super().renew(action)


class Commits(Arms):
    """After so many pulls of each arm, the best is within eps of the one that has paid most."""

    claim = {
        "family": "episodic",
        "claim": "pac-mdp",
        "bound": "n_actions*(log(n_actions/delta)/eps**2 + 1)",
        "settings": ONE_STEP_BANDIT,
    }

    def renew(self, action):
        spec = self.spec
        if self.pulls[action] == math.ceil(math.log(spec.n_actions / spec.delta) / spec.eps**2):
            self.indices[action] = self.paid[action] / self.pulls[action]


class WrongPowerOfEps(Commits):
    """The bound holds while eps is above 1/40."""

    claim = Commits.claim | {"bound": "30*n_actions*log(n_actions/delta)/eps"}
    case = {"world": "sure", "steps": 60_000, "horizon": 1, "eps": 0.01}


class ExploresAtRateEps(Arms):
    """Explores with chance eps for ever. No step loses eps, but at a long horizon their sum does."""

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "20*n_actions/eps",
        "settings": {"shape": "bandit", "reward_noise": "none"},
    }

    def renew(self, action):
        self.indices[action] = self.paid[action] / self.pulls[action]

    def act(self, state):
        draw = self.spec.rng.random() / self.spec.eps
        return int(draw * len(self.pulls)) if draw < 1 else super().act(state)


class NarrowPosterior(Arms):
    """Thompson sampling with a tenth of the spread that it needs."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "bound": "3*sqrt(n_actions*steps*log(steps/delta))",
        "settings": ONE_STEP_BANDIT,
    }
    case = {"world": "coin", "steps": 4000, "horizon": 1}

    def renew(self, action):
        self.indices = [
            self.spec.rng.normal(paid / n, 0.05 / math.sqrt(n)) if n else math.inf
            for paid, n in zip(self.paid, self.pulls, strict=True)
        ]


class CertificatesForOneCount(WeissmanCertificates):
    """Has no union over pairs or counts."""

    case = {"world": "two_ways", "steps": 3000, "delta": 0.5}

    def events(self):
        return math.log(2**self.spec.n_states - 2)

    def log_term(self, n):
        return math.log(1 / self.spec.delta)

    def plan(self):
        pass


CORRECT = [Optimistic, Commits]
BROKEN = [
    BernsteinWithoutItsSecondTerm,
    LastStatesShareARow,
    NoUnionOverCounts,
    SumOverflows,
    WrongPowerOfEps,
    ExploresAtRateEps,
    NarrowPosterior,
    CertificatesForOneCount,
]
