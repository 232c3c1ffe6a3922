"""The user's own data: a function `sampler(n, rng)` that returns samples and the truth."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.engine.showing import assignments, readable
from kwikcheck.checks.interval.laws import FAR, Law
from kwikcheck.checks.interval.seeding import generators_of, reseed, seeded_entropy
from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.guard import breach, run_generators
from kwikcheck.settings import Range

_CONTRACT = "a function sampler(n, rng) that returns (samples, truth)"
_SURVEYED = 2000  # samples, which show the scale of the data


class UsersSampler:
    """Its further parameters are the settings that may be searched."""

    def __init__(self, function: Any, name: str, ranges: Mapping[str, Range]) -> None:
        if not callable(function) or inspect.isclass(function):
            raise UsageError(f"The data {name} must be {_CONTRACT}.")
        self.function, self.name, self.generators = function, name, generators_of(function)
        parameters = inspect.signature(function).parameters
        self.takes_rng_first = list(parameters)[:1] == ["rng"]
        further = dict(list(parameters.items())[2:])
        for setting in ranges:
            if setting not in further:
                raise unknown(f"setting for {name}:", setting, ["n", "delta", *further])
        try:
            inspect.signature(function).bind(1, None, **ranges)
        except TypeError as error:
            raise UsageError(
                f"The data {name} must be {_CONTRACT}: {error}. A further parameter needs a default or --set."
            ) from None
        self.defaults = {name: it.default for name, it in further.items() if it.default is not it.empty}
        self.whole = {
            name
            for name, (low, high) in ranges.items()
            if not (low % 1 or high % 1)
            and (type(further[name].default) is int or further[name].annotation in (int, "int"))
        }

    def draw(self, rng: np.random.Generator, n: int, settings: Mapping[str, Any]) -> tuple[np.ndarray, float]:
        reseed(self.generators, rng)
        answer = self.function(*((rng, n) if self.takes_rng_first else (n, rng)), **settings)
        try:
            samples, truth = answer
            samples, truth = np.array(samples), float(truth)
            if len(samples) == n and samples.dtype.kind in "biuf" and math.isfinite(truth):
                return samples, truth
        except (TypeError, ValueError):
            pass
        cause = f"The sampler must return n = {n} samples and a finite truth, not {readable(answer)}"
        raise breach(cause, None, self.function)


class Sampled(Law):
    def __init__(self, sampler: UsersSampler, settings: Mapping[str, Any], largest_n: int) -> None:
        self._sampler, self._settings = sampler, settings
        with seeded_entropy():
            samples, truth = self.draw(run_generators(0, 0)[0], min(_SURVEYED, largest_n))
        finite = samples[np.isfinite(samples)].astype(float)
        self.unit = min(float(np.abs(finite).mean()) if finite.size else 0.0, abs(truth) or math.inf)
        is_share = samples.ndim == 1 and 0 <= finite.min(initial=truth) <= finite.max(initial=truth) <= 1
        reach = FAR * float(np.abs(finite).max(initial=abs(truth))) or math.inf
        self.limits = (0.0, 1.0) if is_share else (truth - reach, truth + reach)

    def draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, float]:
        return self._sampler.draw(rng, n, self._settings)

    def values(self, samples: np.ndarray) -> Floats | None:
        return samples.astype(float) if samples.ndim == 1 else None

    def describe(self) -> str:
        return (
            f"{self._sampler.name}({assignments(self._settings)})" if self._settings else self._sampler.name
        )
