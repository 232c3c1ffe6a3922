"""Agents that ignore the state, whose bounds are small enough for a run to pass."""

import math

import numpy as np

_PSEUDO_REGRET = "sqrt(8*n_actions*steps*log(4*n_actions*steps/delta)) + n_actions"


class Ucb:
    """While every mean is within its radius, a step loses at most twice the radius of the action taken."""

    claim = {"family": "episodic", "claim": "regret", "bound": _PSEUDO_REGRET, "settings": {"horizon": 1}}

    def __init__(self, spec):
        self.spec, self.actions = spec, range(spec.n_actions)
        self.pulls, self.paid = [0] * spec.n_actions, [0.0] * spec.n_actions
        self.log_term = math.log(4 * spec.n_actions * spec.steps / spec.delta)

    def radius(self, n):
        return math.sqrt(self.log_term / (2 * n))

    def score(self, action):
        n = self.pulls[action]
        return self.paid[action] / n + self.radius(n) if n else math.inf

    def act(self, state):
        return max(self.actions, key=self.score)

    def update(self, state, action, reward, next_state):
        self.pulls[action] += 1
        self.paid[action] += reward


class UcbInExpectation(Ucb):
    claim = Ucb.claim | {"over": "expectation", "bound": f"{_PSEUDO_REGRET} + delta*steps/2"}


class UcbOnAverage(Ucb):
    """The rewards' own noise adds Azuma's term."""

    claim = {
        "family": "average",
        "claim": "regret",
        "bound": f"{_PSEUDO_REGRET} + sqrt(steps*log(2/delta)/2)",
        "settings": {"shape": "ring", "order": "last"},
    }


class Greedy(Ucb):
    case = {"world": "coin", "steps": 4000, "horizon": 1}

    def radius(self, n):
        return 0


class GreedyInExpectation(Greedy):
    claim = Ucb.claim | {"over": "expectation", "bound": "sqrt(n_actions*steps)"}


class GreedyOnAverage(Greedy):
    claim = UcbOnAverage.claim
    case = {"world": "coin", "steps": 4000}


class NeverStopsExploring(Greedy):
    case = {"world": "sure", "steps": 6000, "horizon": 1}

    def act(self, state):
        draw = self.spec.rng.random()
        return int(draw * 2 * len(self.pulls)) if draw < 0.5 else super().act(state)


class CommitsAndDithers(Greedy):
    """Randomised. After m pulls of each action it loses less than eps·(1 − γ) a step, so makes no mistake.

    It goes on taking bad actions for ever, so counting those would accuse it.
    """

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "n_actions*ceil(8*log(2*n_actions/delta)/(eps*(1 - gamma))**2)",
        "settings": {"shape": "bandit"},
    }

    def __init__(self, spec):
        super().__init__(spec)
        allowed = spec.eps * (1 - spec.gamma)
        self.m, self.explore = (
            math.ceil(8 * math.log(2 * spec.n_actions / spec.delta) / allowed**2),
            allowed / 2,
        )

    def favourite(self):
        if min(self.pulls) < self.m:
            return self.pulls.index(min(self.pulls)), 0.0
        return super().act(0), self.explore

    def policy(self, state):
        favourite, explore = self.favourite()
        return [(action == favourite) * (1 - explore) + explore / len(self.pulls) for action in self.actions]

    def act(self, state):
        (favourite, explore), draw = self.favourite(), self.spec.rng.random()
        return int(draw / explore * len(self.pulls)) if draw < explore else favourite

    def update(self, state, action, reward, next_state):
        if self.pulls[action] < self.m:
            super().update(state, action, reward, next_state)


def two_coins(rng):
    return np.ones((1, 2, 1)), rng.random((1, 2))


class Thompson(Ucb):
    """Russo and Van Roy 2016, Propositions 1 and 3: the Bayesian regret is at most √(A·T·log(A)/2)."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "prior": "tests.galleries.agents.bandits:two_coins",
        "bound": "sqrt(n_actions*steps*log(n_actions)/2)",
        "settings": {"horizon": 1},
    }

    def score(self, action):
        wins = self.paid[action]
        return self.spec.rng.beta(1 + wins, 1 + self.pulls[action] - wins)


class ThompsonThatForgets(Thompson):
    """Discounts old samples, so its posterior never narrows."""

    case = {"world": "two_coins", "steps": 600, "horizon": 1}

    def update(self, state, action, reward, next_state):
        self.pulls[action], self.paid[action] = 0.7 * self.pulls[action] + 1, 0.7 * self.paid[action] + reward


CORRECT = [Ucb, UcbInExpectation, UcbOnAverage, CommitsAndDithers, Thompson]
BROKEN = [Greedy, GreedyInExpectation, GreedyOnAverage, NeverStopsExploring, ThompsonThatForgets]
