"""A second opinion on the gallery, in plain numpy: given worlds, its own values and its own loop."""

import math
from types import SimpleNamespace

import numpy as np

from tests.galleries.agents.bandits import two_coins
from tests.galleries.agents.episodic import rare_detour


def _lock():
    """Action 1 advances, and action 0 goes back to the start."""
    transitions = np.eye(4)[[[0, 1], [0, 2], [0, 3], [0, 3]]]
    return transitions, [[0.05, 0], [0.05, 0], [0.05, 0], [0.05, 1]]


# Each gives transitions, mean rewards, and whether rewards are 0/1 draws.
WORLDS = {
    "sure": lambda rng: (np.ones((1, 2, 1)), [[0.0, 1.0]], False),
    "coin": lambda rng: (np.ones((1, 2, 1)), [[0.2, 0.6]], True),
    "coin_means": lambda rng: (np.ones((1, 2, 1)), [[0.2, 0.6]], False),
    "lock": lambda rng: (*_lock(), False),
    "switch": lambda rng: ([[[0.98, 0.02]], [[0.02, 0.98]]], [[1.0], [0.0]], False),
    "slow_switch": lambda rng: ([[[0.995, 0.005]], [[0.005, 0.995]]], [[0.0], [1.0]], False),
    "fair_coin": lambda rng: (np.ones((1, 2, 1)), [[0.5, 0.0]], True),
    "rare_pay": lambda rng: (np.ones((1, 1, 1)), [[0.02]], True),
    "long_ring": lambda rng: (np.roll(np.eye(10), 1, axis=1)[:, None], [[0.0]] * 9 + [[1.0]], False),
    "two_ways": lambda rng: (np.full((2, 1, 2), 0.5), np.zeros((2, 1)), False),
    "fork": lambda rng: ([[[0, 0.5, 0.5]], [[1, 0, 0]], [[1, 0, 0]]], [[0.0], [1.0], [0.0]], False),
    "uniform": lambda rng: (np.full((10, 1, 10), 0.1), np.zeros((10, 1)), False),
    "detour": lambda rng: (*rare_detour(), False),
    "two_coins": lambda rng: (*two_coins(rng), True),
}


def _optimal_q(transitions, rewards, spec):
    """(stages, S, A). Average-reward cases are bandits, whose gain is their best reward."""
    q = [rewards]
    if hasattr(spec, "gamma"):
        for _ in range(math.ceil(20 / (1 - spec.gamma))):
            q = [rewards + spec.gamma * transitions @ q[0].max(axis=1)]
    for _ in range(getattr(spec, "horizon", 1) - 1):
        q.insert(0, rewards + transitions @ q[0].max(axis=1))
    return np.array(q)


def _plan_value(agent, transitions, rewards, horizon):
    plans = np.broadcast_to(agent.q_values(), (horizon, *rewards.shape)).argmax(axis=2)
    values = np.zeros(len(rewards))
    for plan in plans[::-1]:
        values = (rewards + transitions @ values)[np.arange(len(plan)), plan]
    return values[0]


def _known_state_value(agent, transitions, rewards, gamma):
    pairs = np.arange(len(rewards)), agent.q_values().argmax(axis=1)
    known = agent.known()[pairs]
    system = np.eye(len(rewards)) - gamma * known[:, None] * transitions[pairs]
    return np.linalg.solve(system, np.where(known, rewards[pairs], agent.q_values()[pairs]))


def _score(agent, spec, world, q_star, step):
    """What one step adds to the claim's total. For a condition, whether it fails."""
    (transitions, rewards), (stage, state, action, reward) = world, step
    claim, gaps = agent.claim["claim"], q_star[stage, state].max() - q_star[stage, state]
    if claim == "optimism":
        believed = np.broadcast_to(agent.q_values(), q_star.shape)[stage, state].max()
        return believed < q_star[stage, state].max() - spec.eps
    if claim == "accuracy":
        return agent.q[state].max() - _known_state_value(agent, *world, spec.gamma)[state] > spec.eps
    if claim == "certificates":
        laws, radii = agent.certificates()
        return (np.abs(laws - transitions).sum(axis=2) > radii).any()
    if claim == "surprises":
        before, spec.last_q = getattr(spec, "last_q", agent.q), agent.q.copy()
        return (before != agent.q).any() or not agent.known()[state, action]
    if claim == "pac-mdp":
        return (agent.policy(state) @ gaps if hasattr(agent, "policy") else gaps[action]) >= spec.eps
    if agent.claim["family"] == "average":
        return rewards.max() - reward
    if hasattr(agent, "q_values"):
        return 0 if stage else q_star[0, 0].max() - _plan_value(agent, *world, spec.horizon)
    return gaps[action]  # these agents play one-step episodes, where the gap is the regret


def run(factory, seed):
    """(total, bound, delta) of one run of the agent's `case`."""
    rng = np.random.default_rng(seed)
    transitions, rewards, noisy = WORLDS[factory.case["world"]](rng)
    transitions, rewards = np.array(transitions), np.array(rewards)
    told = {"discounted": {"gamma": 0.9}, "episodic": {"horizon": 3}, "average": {}}[factory.claim["family"]]
    told |= {
        "n_states": len(rewards),
        "n_actions": rewards.shape[1],
        "eps": 0.1,
        "delta": 0.01,
    } | factory.case
    spec = SimpleNamespace(**told, rng=np.random.default_rng((seed, 1)))
    q_star, horizon = _optimal_q(transitions, rewards, spec), told.get("horizon")
    agent, state, total, cumulative = factory(spec), 0, 0.0, transitions.cumsum(axis=2)
    names = told | vars(math) | {"episodes": spec.steps / (horizon or 1)}
    bound = eval(factory.claim.get("bound", "0"), names)
    for step in range(spec.steps):
        stage, action = step % (horizon or 1), agent.act(state)
        reward = float(rng.random() < rewards[state, action]) if noisy else rewards[state, action]
        total += _score(agent, spec, (transitions, rewards), q_star, (stage, state, action, reward))
        if total > bound and agent.claim["claim"] != "regret":
            break
        following = int(cumulative[state, action].searchsorted(rng.random() * (1 - 1e-12)))
        agent.update(state, action, reward, following)
        state = following
        if stage + 1 == horizon:
            getattr(agent, "end_episode", lambda: None)()
            state = 0
    return total, bound, spec.delta
