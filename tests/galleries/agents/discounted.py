"""Discounted agents: optimism, mistakes, and the conditions of Theorem 22."""

import math

import numpy as np

OPTIMISM = {"family": "discounted", "claim": "optimism"}


class Bonus:
    """MBIE-EB. Hoeffding's inequality on r + γV*, with a union over pairs and counts, makes it optimistic."""

    claim = OPTIMISM

    def __init__(self, spec):
        self.spec, self.v_max = spec, 1 / (1 - spec.gamma)
        shape = spec.n_states, spec.n_actions
        self.visits, self.paid, self.moves = np.zeros(shape), np.zeros(shape), np.zeros((*shape, shape[0]))
        self.q = np.full(shape, self.start())

    def start(self):
        return self.v_max

    def log_term(self, n):
        return np.log(self.visits.size * n * (n + 1) / self.spec.delta)

    def bonus(self, n):
        return self.v_max * np.sqrt(self.log_term(n) / (2 * n))

    def known(self):
        return self.visits > 0

    def learns(self, state, action):
        return True

    def due(self, n):
        return n & (n - 1) == 0

    def act(self, state):
        return self.q[state].argmax()

    def update(self, state, action, reward, next_state):
        if self.learns(state, action):
            self.visits[state, action] += 1
            self.paid[state, action] += reward
            self.moves[state, action, next_state] += 1
            if self.due(int(self.visits[state, action])):
                self.plan()

    def plan(self, sweeps=300):
        """From V_max, every sweep stays above the fixed point."""
        n, known = np.maximum(self.visits, 1), self.known()
        rewards, laws = self.paid / n + self.bonus(n), self.moves / n[:, :, None]
        self.q = np.full(n.shape, self.first_guess())
        for _ in range(sweeps):
            backed_up = np.minimum(rewards + self.spec.gamma * laws @ self.q.max(axis=1), self.v_max)
            before, self.q = self.q, np.where(known, backed_up, self.start())
            if np.abs(self.q - before).max() < self.spec.eps * (1 - self.spec.gamma) / 10:
                return

    def first_guess(self):
        return self.v_max

    def q_values(self):
        return self.q


class Rmax(Bonus):
    """With this m no known pair underrates r + γV* by eps·(1 − γ), so Q stays within eps of Q*."""

    def __init__(self, spec):
        super().__init__(spec)
        self.m = math.ceil(self.samples())

    def samples(self):
        return self.v_max**4 * math.log(self.visits.size / self.spec.delta) / (2 * self.spec.eps**2)

    def bonus(self, n):
        return 0

    def known(self):
        return self.visits >= self.m

    def learns(self, state, action):
        return self.visits[state, action] < self.m

    def due(self, n):
        return n == self.m


class StartsAtRmax(Rmax):
    """An unknown pair is worth R_max, and not R_max/(1 − γ)."""

    case = {"world": "coin", "steps": 5}

    def start(self):
        return 1.0


class StartsOneStepShort(Bonus):
    case = {"world": "sure", "steps": 5}

    def start(self):
        return self.spec.gamma * self.v_max


class SmallM(Rmax):
    case = {"world": "coin", "steps": 200}

    def samples(self):
        return 20


class MWithoutHorizon(Rmax):
    """m is enough for a mean reward, but errors add up over the horizon."""

    case = {"world": "coin", "steps": 1500}

    def samples(self):
        return super().samples() / self.v_max**4


class TinyBonus(Bonus):
    case = {"world": "coin", "steps": 300, "gamma": 0.5, "eps": 0.02}

    def bonus(self, n):
        return super().bonus(n) / 20


class BonusWithoutRoot(Bonus):
    case = {"world": "fork", "steps": 2100, "gamma": 0.5, "eps": 0.001}

    def bonus(self, n):
        return self.v_max * math.log(1 / self.spec.delta) / (2 * n)


class BonusWithoutHorizon(Bonus):
    """The bonus covers a reward, but not the next state's value."""

    case = {"world": "switch", "steps": 1500, "gamma": 0.99, "delta": 0.01}

    def bonus(self, n):
        return np.sqrt(math.log(1 / self.spec.delta) / (2 * n))


class FewSweepsFromZero(Bonus):
    case = {"world": "sure", "steps": 20, "gamma": 0.95}

    def first_guess(self):
        return 0.0

    def bonus(self, n):
        return np.minimum(super().bonus(n), 0.05)

    def plan(self):
        super().plan(sweeps=40)


class OptimisticStartOnly(Bonus):
    """Q-learning from V_max with a constant rate: noise undoes the optimism."""

    case = {"world": "coin", "steps": 2000}

    def update(self, state, action, reward, next_state):
        target = reward + self.spec.gamma * self.q[next_state].max()
        self.q[state, action] += 0.2 * (target - self.q[state, action])


class OneVisit(Rmax):
    """Where nothing is random, each S steps that are not optimal reach a new pair, or end the exploring."""

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "n_states**2*n_actions",
        "settings": {"shape": "maze", "reward_noise": "none"},
    }

    def samples(self):
        return 1

    def plan(self):
        super().plan(sweeps=10**6)  # stopping early keeps optimism, but not accuracy


class StalePlan(OneVisit):
    """Replans for its first few discoveries only."""

    case = {"world": "lock", "steps": 300}

    def due(self, n):
        return self.visits.sum() <= 3


class TrustsOneSample(OneVisit):
    claim = {"family": "discounted", "claim": "pac-mdp", "bound": "10*n_states*n_actions/eps"}
    case = {"world": "coin", "steps": 600}


class Dithers(OptimisticStartOnly):
    """Explores at random from a start of zero, and shows its policy."""

    claim = TrustsOneSample.claim | {"bound": "n_states*n_actions/eps", "settings": {"shape": "lock"}}
    case = {"world": "lock", "steps": 600}

    def start(self):
        return 0.0

    def policy(self, state):
        best = self.q[state] == self.q[state].max()
        return 0.9 * best / best.sum() + 0.1 / len(best)

    def act(self, state):
        return min(self.policy(state).cumsum().searchsorted(self.spec.rng.random()), self.spec.n_actions - 1)


class Softmax(Dithers):
    def policy(self, state):
        weights = np.exp((self.q[state] - self.q[state].max()) / 0.2)
        return weights / weights.sum()


class CountsItsSurprises(Rmax):
    """Q changes only on a visit to an unknown pair, of which there are S·A·m."""

    claim = {"family": "discounted", "claim": "surprises", "bound": "20*n_states*n_actions"}

    def samples(self):
        return 20


class KeepsTraining(CountsItsSurprises):
    """Lemma 26's fault: known pairs go on changing Q."""

    case = {"world": "coin", "steps": 150}

    def learns(self, state, action):
        return True

    def due(self, n):
        return n >= self.m


class AccurateModel(OneVisit):
    claim = {"family": "discounted", "claim": "accuracy", "settings": OneVisit.claim["settings"]}


class KnownTooSoon(SmallM):
    claim = {"family": "discounted", "claim": "accuracy"}


class StopsPlanningEarly(AccurateModel):
    """After 300 sweeps at γ = 0.99, 5% of V_max is still in every value."""

    case = {"world": "coin_means", "steps": 10, "gamma": 0.99}

    def plan(self):
        Bonus.plan(self, sweeps=300)


class WeissmanCertificates(Bonus):
    claim = {"family": "discounted", "claim": "certificates"}

    def events(self):
        return self.spec.n_states * math.log(2)

    def certificates(self):
        n = np.maximum(self.visits, 1)
        radii = np.sqrt(2 * (self.events() + self.log_term(n)) / n)
        return self.moves / n[:, :, None], np.where(self.visits > 0, radii, 2.0)


class DimensionFreeCertificates(WeissmanCertificates):
    """The L1 radius of Agrawal and Jia 2017, Lemma C.2, which does not grow with the states."""

    case = {"world": "uniform", "steps": 600}

    def events(self):
        return 0

    def log_term(self, n):
        return math.log(1 / self.spec.delta)


CORRECT = [Bonus, Rmax, OneVisit, CountsItsSurprises, AccurateModel, WeissmanCertificates]
BROKEN = [
    StartsAtRmax,
    StartsOneStepShort,
    SmallM,
    MWithoutHorizon,
    TinyBonus,
    BonusWithoutRoot,
    BonusWithoutHorizon,
    FewSweepsFromZero,
    OptimisticStartOnly,
    StalePlan,
    TrustsOneSample,
    Dithers,
    Softmax,
    KeepsTraining,
    KnownTooSoon,
    StopsPlanningEarly,
    DimensionFreeCertificates,
]
