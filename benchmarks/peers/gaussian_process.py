"""Predict, then update, with 500 points known: `gp` against refitting scikit-learn's process."""

from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "scikit-learn, refitted with a fixed kernel"
REQUIREMENTS = ["scikit-learn==1.7.2"]
CASES = [Case(f"GP step at 500 points, d = {dim}", goal=20, params={"dim": dim}, unit="µs") for dim in (2, 6)]

KNOWN, TIMED_STEPS, REPEATS = 480, 10, 3
NOISE_SD, LENGTHSCALE = 0.1, 0.3


class Refit:
    def __init__(self) -> None:
        from sklearn.gaussian_process import GaussianProcessRegressor, kernels

        self.process = GaussianProcessRegressor(kernels.RBF(LENGTHSCALE), alpha=NOISE_SD**2, optimizer=None)
        self.states: list[Any] = []
        self.samples: list[float] = []

    def predict(self, state: Any, action: int, delta: float) -> Any:
        return self.process.fit(self.states, self.samples).predict(state[None], return_std=True)

    def update(self, state: Any, action: int, next_state: float) -> None:
        self.states.append(state)
        self.samples.append(next_state)


def step_time(learner: Any, dim: int) -> Measurement:
    """Microseconds a step, and the last estimates."""
    import numpy as np

    rng = np.random.default_rng(0)
    states = rng.random((KNOWN + (REPEATS + 1) * TIMED_STEPS, dim))
    samples = np.sin(3 * states.sum(axis=1)) + NOISE_SD * rng.standard_normal(len(states))
    stream = zip(states, samples, strict=True)
    for _, (state, sample) in zip(range(KNOWN), stream, strict=False):
        learner.update(state, 0, sample)

    def steps() -> list[float]:
        estimates = []
        for _, (state, sample) in zip(range(TIMED_STEPS), stream, strict=False):
            estimates.append(float(learner.predict(state, 0, 0.05)[0][0]))
            learner.update(state, 0, sample)
        return estimates

    seconds, estimates = timed(steps, REPEATS)
    return Measurement(1e6 * seconds / TIMED_STEPS, estimates)


def ours(dim: int) -> Measurement:
    from kwikcheck.contracts import Spec
    from kwikcheck.learners.gaussian_process import GaussianProcess

    spec = Spec(n_actions=1, dim=dim, out_dim=1, noise_sd=NOISE_SD, norm_bound=1.0, lengthscale=LENGTHSCALE)
    return step_time(GaussianProcess(spec), dim)


def peer(dim: int) -> Measurement:
    return step_time(Refit(), dim)


def agree(ours: list[float], peer: list[float]) -> bool:
    return all(abs(one - other) < 1e-3 for one, other in zip(ours, peer, strict=True))
