"""Calling the user's function or class, and reading its answers."""

import copy
import inspect
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from kwikcheck.checks.engine.budget import Meter, OutOfTime
from kwikcheck.checks.engine.showing import readable
from kwikcheck.checks.interval.seeding import generators_of, reseed, seeded_entropy
from kwikcheck.runtime.guard import Fault, breach, run_generators
from kwikcheck.runtime.watchdog import watchdog

Ends = tuple[float, float]

ROUNDING = 2e-7  # of an end, or of the data's scale if that is larger. Single precision stays within it
_SAMPLES_A_STEP = 1000  # a call on more samples than this counts as several steps
_STEPS_TO_COPY = 5
_NAMEABLE = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Routine:
    """One of the user's callables, and how its parameters are filled."""

    def __init__(
        self, routine: Any, leading: tuple[str, ...], given: Mapping[str, Any], offered: Any
    ) -> None:
        """`leading` go by position unless it has one named delta, and `offered` to those of their names."""
        try:
            signature = inspect.signature(routine)
        except (TypeError, ValueError):  # compiled code need not have one
            self.named, self.delta_by_position = [], "delta" in leading
            return
        found = {name: it for name, it in signature.parameters.items() if it.kind in _NAMEABLE}
        self.delta_by_position = "delta" in leading and "delta" not in found
        placed = [name for name in leading if name != "delta" or self.delta_by_position]
        taken = [*list(signature.parameters)[: len(placed)], *given, *getattr(routine, "keywords", ())]
        self.named = [
            name
            for name, it in found.items()
            # An n with a default is more likely a number of resamples.
            if name in offered
            and (name == "delta" or name not in taken)
            and (name != "n" or it.default is it.empty)
        ]
        try:
            bound = signature.bind(*placed, **dict.fromkeys([*given, *self.named]))
        except TypeError as error:
            usage = f"({', '.join(name for name in leading if name != 'self')})"
            cause = (
                f"{getattr(routine, '__name__', 'It')}{signature} cannot be called with {usage}: {error}. "
                f"A further parameter needs a default, a value from --param, or one of the names "
                f"{', '.join(offered)}"
            )
            raise breach(cause, None, routine) from None
        for name, value in bound.arguments.items():
            if value == "delta" and name.startswith(("conf", "coverage")):
                cause = (
                    f"Its parameter {name} would be given delta, the probability of a miss. Rename or wrap it"
                )
                raise breach(cause, None, routine)

    def keywords(self, told: Mapping[str, Any]) -> dict[str, Any]:
        return {name: told[name] for name in self.named}


class Interface:
    """The subject: a function of (samples, delta), or a class with `update` and `interval`."""

    def __init__(self, subject: Any, params: Mapping[str, Any], settings: Any = ()) -> None:
        inner, offered = getattr(subject, "func", subject), [*settings, "n", "delta", "rng"]
        self.subject, self.params, self.generators = subject, params, generators_of(subject)
        self.building: Routine | None = None
        self.is_class = hasattr(inner, "update") and hasattr(inner, "interval")
        if not self.is_class:
            if inspect.isclass(inner) or not callable(subject):
                raise self.breach(
                    "An interval is a function f(samples, delta) that returns (low, high), "
                    "or a class with update(sample) and interval(delta)"
                )
            self.answering = Routine(subject, ("samples", "delta"), params, offered)
            return
        self.building = Routine(subject, (), params, offered) if inspect.isclass(inner) else None
        is_unbound = self.building and inspect.isfunction(inspect.getattr_static(inner, "interval"))
        self.answering = Routine(inner.interval, ("self",) * bool(is_unbound) + ("delta",), {}, offered)

    def asks_for(self, setting: str) -> bool:
        return any(setting in routine.named for routine in (self.answering, self.building) if routine)

    def steps(self, n: int) -> int:
        """What one answer on so many samples costs."""
        return n + 1 if self.is_class else 1 + n // _SAMPLES_A_STEP

    def breach(self, cause: str, n: int | None = None) -> Fault:
        inner = getattr(self.subject, "func", self.subject)
        return breach(cause, n, getattr(inner, "interval", inner))


class Caller:
    """The calls of one run. Its ends are moved outwards by `ROUNDING`, and an end that is NaN is infinite."""

    def __init__(self, interface: Interface, told: Mapping[str, Any], unit: float, deadline: float) -> None:
        self.interface, self.told, self._deadline = interface, dict(told), deadline
        self.unit, self.rounding = unit, ROUNDING
        self.steps = self.undefined = 0
        self.last: Ends = (math.nan, math.nan)  # as the subject gave them
        self._delta = (told["delta"],) * interface.answering.delta_by_position

    def ends(self, samples: np.ndarray) -> Ends:
        return self.read(self.fed(samples), len(samples))

    def along(self, samples: np.ndarray, first: int) -> Iterator[Ends]:
        """After each sample, from the `first`."""
        state = self.fed(samples[:first])
        yield self.read(state, first)
        for n, sample in enumerate(_each(samples[first:]), first + 1):
            if self.interface.is_class:
                self._update(state, sample, n)
            yield self.read(state if self.interface.is_class else samples[:n], n)

    def fed(self, samples: np.ndarray) -> Any:
        """The state that these samples lead to: an object of the class, or for a function the samples."""
        interface = self.interface
        if not interface.is_class:
            return samples
        if interface.building:
            state = interface.subject(**interface.params, **interface.building.keywords(self.told))
        else:
            state = copy.deepcopy(interface.subject)
        for n, sample in enumerate(_each(samples), 1):
            self._update(state, sample, n)
        return state

    def extended(self, state: Any, sample: np.ndarray, n: int) -> Any:
        """A copy of a state with its n-th sample added. None if it cannot be copied."""
        if not self.interface.is_class:
            return np.concatenate([state, sample[None]])
        self.steps += _STEPS_TO_COPY
        try:
            state = copy.deepcopy(state)
        except Exception:
            return None
        self._update(state, _each(sample[None])[0], n)
        return state

    def read(self, state: Any, n: int) -> Ends:
        interface = self.interface
        self._begin(n, 1 if interface.is_class else interface.steps(n))
        keywords = interface.answering.keywords(self.told)
        if interface.is_class:
            answer = state.interval(*self._delta, **keywords)
        else:
            answer = interface.subject(state.copy(), *self._delta, **interface.params, **keywords)
        low, high = self.last = self._two_numbers(answer, n)
        self.undefined += low != low or high != high
        return (
            low - self.rounding * max(self.unit, min(abs(low), 1e300)) if low == low else -math.inf,
            high + self.rounding * max(self.unit, min(abs(high), 1e300)) if high == high else math.inf,
        )

    def _update(self, state: Any, sample: Any, n: int) -> None:
        self._begin(n, 1)
        state.update(sample)

    def _begin(self, n: int, steps: int) -> None:
        if watchdog.beat(n) > self._deadline:
            raise OutOfTime(max(n, self.steps), {"n": n})
        self.steps += steps

    def _two_numbers(self, answer: Any, n: int) -> Ends:
        try:
            low, high = answer
            if isinstance(low, float) and isinstance(high, float):
                return float(low), float(high)
            if not isinstance(answer, Mapping | set | str | bytes):
                return _number(low), _number(high)
        except (TypeError, ValueError):
            pass
        cause = (
            f"It must return two numbers (low, high), either of which may be infinite, not {readable(answer)}"
        )
        raise self.interface.breach(cause, n)


def _number(end: Any) -> float:
    end = end.item() if hasattr(end, "item") else end
    if isinstance(end, str | bytes):
        raise TypeError
    return float(end)


def _each(samples: np.ndarray) -> list[Any]:
    return list(samples.tolist() if samples.ndim == 1 else samples.copy())


@contextmanager
def one_run(
    interface: Interface, told: Mapping[str, Any], unit: float, seed: int, index: int, meter: Meter
) -> Iterator[tuple[Caller, np.random.Generator]]:
    """The caller of a run, which is counted on the meter, and the generator of its samples."""
    rng, own = run_generators(seed, index)
    reseed(interface.generators, own)
    caller = Caller(interface, {**told, "rng": own}, unit, meter.run_deadline())
    try:
        with seeded_entropy():
            yield caller, rng
    finally:
        meter.count_run(caller.steps)
