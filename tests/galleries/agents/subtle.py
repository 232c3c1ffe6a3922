"""Agents whose claims are nearly right. Each fails only in a narrow kind of world, or seldom, or late."""

import math

import numpy as np

ONE_STEP_BANDIT = {"horizon": 1, "shape": "bandit"}


def optimal_q(transitions, rewards, gamma):
    """By policy iteration. A row of zeros ends the walk."""
    states, policy = np.arange(len(rewards)), rewards.argmax(axis=1)
    while True:
        system = np.eye(len(states)) - gamma * transitions[states, policy]
        q = rewards + gamma * transitions @ np.linalg.solve(system, rewards[states, policy])
        if not (gains := q.max(axis=1) - q[states, policy] > 1e-9).any():
            return q
        policy[gains] = q.argmax(axis=1)[gains]


class Doubling:
    """Plans with Hoeffding's bonus, and renews a pair's model each time that its count doubles."""

    claim = {"family": "discounted", "claim": "optimism"}

    def __init__(self, spec):
        self.spec, self.v_max, shape = spec, 1 / (1 - spec.gamma), (spec.n_states, spec.n_actions)
        self.samples = [[[] for _ in range(spec.n_actions)] for _ in range(spec.n_states)]
        self.laws, self.pay = np.zeros((*shape, spec.n_states)), np.full(shape, self.v_max)
        self.plan()

    def bonus(self, n, rewards, law):
        renewal = n.bit_length()
        return self.v_max * math.sqrt(
            math.log(self.pay.size * renewal * (renewal + 1) / self.spec.delta) / (2 * n)
        )

    def shown(self, q):
        return np.minimum(q, self.v_max)

    def plan(self):
        q = optimal_q(self.laws, self.pay, self.spec.gamma)
        self.choices = np.where(self.laws.any(axis=2), q, np.inf).argmax(axis=1).tolist()
        self.q = self.shown(q)

    def act(self, state):
        return self.choices[state]

    def update(self, state, action, reward, next_state):
        samples = self.samples[state][action]
        samples.append((reward, next_state))
        if (n := len(samples)) & (n - 1) == 0:
            rewards, states = np.array(samples).T
            self.laws[state, action] = law = np.bincount(states.astype(int), minlength=len(self.pay)) / n
            self.pay[state, action] = rewards.mean() + self.bonus(n, rewards, law)
            self.plan()

    def q_values(self):
        return self.q


class ClipsTheSpan(Doubling):
    """Takes every state to be a few moves from any other, so that values differ by 2·S at most."""

    case = {"world": "slow_switch", "steps": 20_000}

    def shown(self, q):
        q = super().shown(q)
        return np.minimum(q, q.max(axis=1).min() + 2 * len(q))


class NoBonus(Doubling):
    """Tries each pair once, and is then greedy in its model. Bad luck can hide the best action for good."""

    claim = {"family": "discounted", "claim": "pac-mdp", "bound": "20*n_states*n_actions*log(1/delta)/eps"}
    case = {"world": "coin", "steps": 1000, "gamma": 0.5, "eps": 0.3}

    def bonus(self, n, rewards, law):
        return 0.0


class LearnsEachMove(Doubling):
    """Where nothing is random, a step that is not optimal is within S steps of a new pair."""

    claim = {
        "family": "discounted",
        "claim": "pac-mdp",
        "bound": "n_states*n_states*n_actions",
        "settings": {"shape": "maze", "reward_noise": "none"},
    }

    def update(self, state, action, reward, next_state):
        if not self.laws[state, action].any():
            self.laws[state, action, next_state], self.pay[state, action] = 1.0, reward
            self.plan()

    def plan(self):
        self.q = optimal_q(self.laws, self.pay, self.spec.gamma)
        self.choices = self.q.argmax(axis=1).tolist()


class ForgetsTheWalk(LearnsEachMove):
    """Charges a pair one try and one step back, and nothing for the walk to it."""

    claim = LearnsEachMove.claim | {"bound": "2*n_states*n_actions"}


class RecentSamples:
    """Q-learning whose rate (H + 1)/(H + n) favours recent samples, with the bonus of a plain average."""

    claim = {"family": "episodic", "claim": "optimism"}
    case = {"world": "fair_coin", "steps": 6000, "horizon": 10, "eps": 0.01, "delta": 0.05}

    def __init__(self, spec):
        self.horizon, self.stage, shape = spec.horizon, 0, (spec.horizon, spec.n_states, spec.n_actions)
        self.log_term = math.log(spec.n_states * spec.n_actions * spec.steps / spec.delta)
        self.q = np.full(shape, np.arange(spec.horizon, 0.0, -1)[:, None, None])
        self.values = [[float(left)] * spec.n_states for left in range(spec.horizon, -1, -1)]
        self.visits = np.zeros(shape, dtype=int).tolist()

    def act(self, state):
        return int(self.q[self.stage, state].argmax())

    def update(self, state, action, reward, next_state):
        stage, left = self.stage, self.horizon - self.stage
        self.visits[stage][state][action] = n = self.visits[stage][state][action] + 1
        target = reward + self.values[stage + 1][next_state] + left * math.sqrt(self.log_term / (2 * n))
        row = self.q[stage, state]
        row[action] += (target - row[action]) * (self.horizon + 1) / (self.horizon + n)
        self.values[stage][state], self.stage = min(max(row.tolist()), left), (stage + 1) % self.horizon

    def q_values(self):
        return self.q


class Arms:
    """Takes the arm of highest index. Every episode is one step from state 0."""

    def __init__(self, spec):
        self.spec, self.steps = spec, 0
        self.pulls, self.paid = [0] * spec.n_actions, [0.0] * spec.n_actions
        self.indices = [math.inf] * spec.n_actions

    def act(self, state):
        return self.indices.index(max(self.indices))

    def update(self, state, action, reward, next_state):
        self.steps += 1
        self.pulls[action] += 1
        self.paid[action] += reward
        self.renew(action)

    def q_values(self):
        return np.array([self.indices] * self.spec.n_states)


class OneSidedBudget(Arms):
    """Pulls each arm until its mean is within eps on one side, though a comparison adds two errors."""

    claim = {
        "family": "episodic",
        "claim": "pac-mdp",
        "bound": "n_states*n_actions*(log(n_actions/delta)/(2*eps**2)+1)",
        "delta": 0.01,
        "settings": ONE_STEP_BANDIT,
    }

    def renew(self, action):
        spec = self.spec
        if self.pulls[action] == math.ceil(math.log(spec.n_actions / spec.delta) / (2 * spec.eps**2)):
            self.indices[action] = self.paid[action] / self.pulls[action]


class CountsSwapped(Arms):
    """UCB1, with the arm's count and the total in each other's place."""

    claim = {
        "family": "episodic",
        "claim": "regret",
        "over": "expectation",
        "bound": "8*sqrt(n_actions*steps*log(steps))+3*n_actions",
        "settings": ONE_STEP_BANDIT,
    }

    def renew(self, action):
        self.indices = [
            paid / n + math.sqrt(2 * math.log(n) / self.steps) if n else math.inf
            for paid, n in zip(self.paid, self.pulls, strict=True)
        ]


CORRECT = [Doubling, LearnsEachMove]
BROKEN = [ClipsTheSpan, NoBonus, ForgetsTheWalk, RecentSamples, OneSidedBudget, CountsSwapped]
