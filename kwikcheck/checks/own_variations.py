"""Variations of a user's own scenario. Only the user's strategy knows which scenarios the claim covers."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.checks.engine.simple import SimpleProperty
from kwikcheck.checks.engine.variations import Case, Measurement, Setting, Variations, around

_EXAMPLES, _MOST_SETTINGS = 25, 8
_drawn: dict[Any, dict[Any, list[float]]] = {}  # of the latest property, since each trial asks again


class _OwnCase(Case):
    steps = 1

    def __init__(self, claim: SimpleProperty[Sealed], data: Any) -> None:
        self._claim, self._scenario = claim, Sealed(data)
        self.allowed = claim.allowed_in(data)

    def runs(self, seed: int, meter: Meter) -> Iterator[Measurement]:
        for index in count():
            (run,) = self._claim.plays(self._scenario, seed, range(index, index + 1), meter)
            limit = run.figures.get("limit")
            yield Measurement(
                *run.outcome, limit if isinstance(limit, float) and limit > 0 else None, run.could_fail
            )


def _drawn_numbers(claim: Any) -> dict[Any, list[float]]:
    """Values that the strategy draws for each number of a scenario, if those may be mixed freely.

    They may in a plain `fixed_dictionaries`. A scenario that is one number has the key None.
    """
    from kwikcheck.checks.engine.drawing import examples_of

    text = repr(strategy := claim.strategy())
    is_free = text.startswith("fixed_dictionaries({") and text.endswith("})") and "})." not in text
    is_free = is_free and "shared(" not in text and not claim.varies
    if (key := (claim.source.token, text, repr(claim.params.value))) in _drawn:
        return _drawn[key]
    drawn: dict[Any, set[float]] = {}
    for example in examples_of(strategy, _EXAMPLES):
        parts = example if is_free else {None: example}
        for name, value in parts.items():
            if type(value) in (int, float) and abs(value) < 1e300:
                drawn.setdefault(name, set()).add(value)
    _drawn.clear()
    _drawn[key] = {name: sorted(values) for name, values in drawn.items()}
    return _drawn[key]


def variations(claim: Any, scenario: Sealed, rate: float) -> Variations | None:
    data, settings = claim.data(scenario), []

    def case(name: Any, value: float) -> Case:
        return _OwnCase(claim, value if name is None else data | {name: value})

    for name, values in _drawn_numbers(claim).items():
        if type(own := data if name is None else data.get(name)) in (int, float):
            wanted = around(own, values[0], values[-1], whole=isinstance(own, int))
            nearest = {min(values, key=lambda value: abs(value - each)) for each in wanted}
            label = "the scenario" if name is None else str(name)
            settings.append(Setting(label, own, sorted(nearest - {own}), partial(case, name)))
    return Variations(_OwnCase(claim, data), settings[:_MOST_SETTINGS]) if settings else None
