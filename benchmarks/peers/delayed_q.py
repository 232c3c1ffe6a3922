"""Steps a second of Delayed Q-learning. Ours also logs ε, knownness, values, rewards and mistakes."""

from benchmarks.harness import Case, Measurement, timed

PEER = "simple_rl's Delayed Q"
REQUIREMENTS = ["simple_rl==0.811", "numpy", "matplotlib"]
CASES = [
    Case("Delayed Q, chain", 20, {"world": "chain"}, "steps/s", True),
    Case("Delayed Q, 10×10 grid", 20, {"world": "grid"}, "steps/s", True),
]
STEPS, GAMMA, M, EPS1 = 300_000, 0.95, 5, 0.01


def ours(world: str) -> Measurement:
    from kwikcheck.agents.finite.delayed_q import DelayedQ
    from kwikcheck.checks.agent.simulate import simulate
    from kwikcheck.worlds.finite import classic, generated

    chosen = classic.chain(slip=0.0) if world == "chain" else generated.grid(10, slip=0.0)
    seconds, log = timed(lambda: simulate(DelayedQ, chosen, steps=STEPS, gamma=GAMMA, m=M, eps1=EPS1))
    return Measurement(STEPS / seconds, log.reward[-100:].mean())


def peer(world: str) -> Measurement:
    from simple_rl.agents import DelayedQAgent
    from simple_rl.tasks import ChainMDP, GridWorldMDP

    def late_reward(steps: int) -> float:
        if world == "chain":
            mdp = ChainMDP(5, reset_val=0.2)
        else:
            mdp = GridWorldMDP(10, 10, goal_locs=[(10, 10)], is_goal_terminal=False)
        agent = DelayedQAgent(mdp.get_actions(), gamma=GAMMA, m=M, epsilon1=EPS1)
        state, reward, rewards = mdp.get_init_state(), 0.0, []
        for _ in range(steps):
            reward, state = mdp.execute_agent_action(agent.act(state, reward))
            rewards.append(reward)
        return sum(rewards[-steps // 10 :]) / (steps // 10)

    seconds, mean = timed(lambda: late_reward(STEPS), repeats=1, warm_up=lambda: late_reward(10))
    return Measurement(STEPS / seconds, mean)


def agree(ours: float, peer: float) -> bool:
    """Both have found the goal. The peer's grid pays for entering it, which takes every other step."""
    return ours > 0.99 and peer > 0.49
