"""Episodic agents: optimism and regret."""

import numpy as np


class Ucbvi:
    """Hoeffding's inequality on r + V*, with a union over stages, pairs and counts, makes it optimistic."""

    claim = {"family": "episodic", "claim": "optimism"}

    def __init__(self, spec):
        self.spec, self.stage, self.episodes = spec, 0, 0
        shape = spec.n_states, spec.n_actions
        self.visits, self.paid, self.moves = np.zeros(shape), np.zeros(shape), np.zeros((*shape, shape[0]))
        self.q = np.zeros((spec.horizon, *shape))
        self.plan()

    def cap(self, left):
        return left

    def bonus(self, n, left):
        return left * np.sqrt(np.log(self.q.size * n * (n + 1) / self.spec.delta) / (2 * n))

    def plan(self):
        n, values = np.maximum(self.visits, 1), np.zeros(self.spec.n_states)
        for left in range(1, self.spec.horizon + 1):
            hoped = np.minimum((self.paid + self.moves @ values) / n + self.bonus(n, left), self.cap(left))
            self.q[-left] = np.where(self.visits > 0, hoped, self.cap(left))
            values = self.q[-left].max(axis=1)

    def act(self, state):
        return self.q[self.stage, state].argmax()

    def update(self, state, action, reward, next_state):
        self.visits[state, action] += 1
        self.paid[state, action] += reward
        self.moves[state, action, next_state] += 1
        self.stage += 1

    def end_episode(self):
        self.stage, self.episodes = 0, self.episodes + 1
        self.plan()

    def q_values(self):
        return self.q


class CappedOneShort(Ucbvi):
    case = {"world": "sure", "steps": 10}

    def cap(self, left):
        return max(left - 1, 1)


class BonusOfTheState(Ucbvi):
    """Counts visits to the state, so an action that is dropped loses its bonus too."""

    case = {"world": "coin", "steps": 1500, "horizon": 1}

    def bonus(self, n, left):
        return super().bonus(n.sum(axis=1, keepdims=True), left)


class BonusWithoutLog(Ucbvi):
    case = {"world": "coin", "steps": 100, "horizon": 1, "eps": 0.01, "delta": 0.01}

    def bonus(self, n, left):
        return left / np.sqrt(8 * n)


class TriesEachPair(Ucbvi):
    """Where nothing is random, an episode that is not optimal finds a new pair."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "bound": "n_states*n_actions*horizon",
        "settings": {"shape": "maze", "reward_noise": "none"},
    }

    def bonus(self, n, left):
        return 0


class StopsReplanning(TriesEachPair):
    case = {"world": "lock", "steps": 3000, "horizon": 10}

    def plan(self):
        if self.episodes < 3:
            super().plan()


class CertaintyEquivalent(TriesEachPair):
    claim = {"family": "episodic", "claim": "regret", "bound": "horizon*sqrt(n_states*n_actions*steps)"}
    case = {"world": "coin", "steps": 600, "horizon": 1}


def rare_detour():
    """From state 0, one episode in a hundred goes to state 1, where action 0 loses 1."""
    transitions = np.zeros((2, 2, 2))
    transitions[0], transitions[1] = [0.99, 0.01], [1.0, 0.0]
    return transitions, [[1.0, 0.0], [0.0, 1.0]]


class RarelyWrong:
    """Its regret is exactly the bound, although its summed gaps pass the bound about every other run."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "bound": "episodes/100",
        "settings": {"world": "tests.galleries.agents.episodic:rare_detour", "horizon": 2},
    }

    def __init__(self, spec):
        pass

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        pass


class RarelyWrongByAHair(RarelyWrong):
    """Only the exact value of the plan that it shows can tell this bound from the true one."""

    claim = RarelyWrong.claim | {"bound": "episodes/101"}
    case = {"world": "detour", "steps": 20, "horizon": 2}

    def q_values(self):
        return np.array([[1.0, 0.0], [1.0, 0.0]])


CORRECT = [Ucbvi, TriesEachPair, RarelyWrong]
BROKEN = [
    CappedOneShort,
    BonusOfTheState,
    BonusWithoutLog,
    StopsReplanning,
    CertaintyEquivalent,
    RarelyWrongByAHair,
]
