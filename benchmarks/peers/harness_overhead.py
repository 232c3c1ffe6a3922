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

    from kwikcheck.checks.budget import Meter
    from kwikcheck.checks.learner import scenario
    from kwikcheck.checks.learner.accuracy import Accuracy
    from kwikcheck.checks.learner.claim import Problem, resolve
    from kwikcheck.runtime.subject import locate

    class Idle:
        def __init__(self, spec):
            self.answer = np.zeros(spec.n_states if family == "tabular" else spec.dim), 9.0

        def predict(self, state, action, delta):
            return self.answer

        def update(self, state, action, next_state):
            pass

    problem = Problem(locate(Idle, {}, "learner"), {}, resolve({}, {"family": family, "metric": "l1"}), 30)
    largest = {name: ladder[-1] for name, ladder in scenario.genes(problem, counting=False).items()}
    frozen = scenario.build(problem, largest | {"rule": rule, "others": 100, "steps": STEPS})
    seconds, _ = timed(lambda: Accuracy(problem).run(frozen, 0, range(RUNS), Meter(timed=False)))
    return Measurement(1e6 * seconds / (STEPS * RUNS))
