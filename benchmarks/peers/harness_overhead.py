"""What a check adds to each step of a learner that does nothing, scoring included."""

from benchmarks.harness import Case, Measurement, timed

STEPS, RUNS = 5000, 10
CASES = [
    Case(
        f"learner harness, {family}, {rule}", 10, {"family": family, "rule": rule}, "µs a step", absolute=True
    )
    for family in ("tabular", "lipschitz")
    for rule in ("hunt", "worst samples")
]


def ours(family, rule):
    import numpy as np

    from kwikcheck.checks.engine.budget import Meter
    from kwikcheck.checks.learner.accuracy import Accuracy
    from kwikcheck.checks.learner.claim import Problem, resolve
    from kwikcheck.checks.learner.scenario import Scenario
    from kwikcheck.worlds.families.base import Start

    class Idle:
        def __init__(self, spec):
            self.answer = np.zeros(spec.n_states if family == "tabular" else spec.dim), 9.0

        def predict(self, state, action, delta):
            return self.answer

        def update(self, state, action, next_state):
            pass

    class InHand(Problem):
        factory = Idle

    problem = InHand(None, {}, resolve({}, {"family": family, "metric": "l1"}), 30)
    largest = {name: high for name, (_, high) in problem.family.ranges.items()} | {"noise": "gaussian"}
    world = problem.family.start(
        largest, Start(100, "anywhere", "in turn", "random"), np.random.default_rng(0)
    )
    scenario = Scenario(world, np.full(100, STEPS // 100), STEPS, 0.001, rule=rule, tilt=1.0, first=STEPS - 1)
    seconds, _ = timed(lambda: list(Accuracy(problem).runs(scenario, 0, range(RUNS), Meter())))
    return Measurement(1e6 * seconds / (STEPS * RUNS))
