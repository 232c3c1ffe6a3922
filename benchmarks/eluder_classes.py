"""CPU seconds for the exact eluder dimension of random classes on 26 inputs.

python -m benchmarks.eluder_classes [SEEDS]
"""

import sys
import time

import numpy as np

import kwikcheck

INPUTS = 26
SIZES = (4, 8, 16, 32, 64)
KINDS = {
    "0 or 1": lambda rng, size: rng.integers(2, size=(size, INPUTS)),
    "0 to 3": lambda rng, size: rng.integers(4, size=(size, INPUTS)),
    "uniform": lambda rng, size: rng.random((size, INPUTS)),
    "normal": lambda rng, size: rng.normal(size=(size, INPUTS)),
    "normal, 3 outputs": lambda rng, size: rng.normal(size=(size, INPUTS, 3)),
}


def seconds(values: np.ndarray) -> float:
    start = time.process_time()
    exact = kwikcheck.eluder(values, 0.1, budget=40_000_000).exact
    return time.process_time() - start if exact else np.inf


def main(seeds: int = 3) -> None:
    seconds(np.eye(3))
    print(f"Slowest of {seeds} classes, by number of functions\n\n| values |", *(f"{n} |" for n in SIZES))
    for name, draw in KINDS.items():
        slowest = [
            max(seconds(draw(np.random.default_rng([seed, n]), n)) for seed in range(seeds)) for n in SIZES
        ]
        print(f"| {name} |", *(f"{figure:.2g} |" for figure in slowest), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
