"""Steps of MountainCar a second: our batch of cars against Gymnasium's bare one, without its wrappers."""

from typing import Any

from benchmarks.harness import Case, Measurement, timed

PEER = "Gymnasium"
REQUIREMENTS = ["gymnasium==1.4.0"]
CASES = [Case("MountainCar steps, 1,000 cars", 50, {"cars": 1000}, unit="steps/s", higher_is_better=True)]

STEPS = 100


def drives(cars: int) -> tuple[Any, Any]:
    """Each car's first state, and its action [step, car]."""
    import numpy as np

    rng = np.random.default_rng(0)
    return rng.uniform([-0.6, 0], [-0.4, 0], (cars, 2)), rng.integers(3, size=(STEPS, cars))


def ours(cars: int) -> Measurement:
    import numpy as np

    from kwikcheck.worlds.control import make_world

    world, rng, (starts, actions) = make_world("MountainCar"), np.random.default_rng(0), drives(cars)

    def drive() -> Any:
        states = starts
        for row in actions:
            states, _, _ = world.simulate(states, row, rng)
        return states

    seconds, states = timed(drive, repeats=21)
    return Measurement(cars * STEPS / seconds, states)


def peer(cars: int) -> Measurement:
    import gymnasium

    env, (starts, actions) = gymnasium.make("MountainCar-v0").unwrapped, drives(cars)

    def drive() -> Any:
        ends = []
        for start, column in zip(starts, actions.T.tolist(), strict=True):
            env.state = start
            for action in column:
                state = env.step(action)[0]
            ends.append(state.tolist())
        return ends

    seconds, states = timed(drive)
    return Measurement(cars * STEPS / seconds, states)


def agree(ours: list[list[float]], peer: list[list[float]]) -> bool:
    """Every car ends in the same state, up to Gymnasium's single precision."""
    import numpy as np

    return bool(np.allclose(ours, peer, rtol=0, atol=1e-5))
