"""Finding experiments, by the names that users type."""

import pkgutil
import re
from collections.abc import Sequence
from importlib import import_module

from kwikcheck.errors import unknown
from kwikcheck.experiments import chapters
from kwikcheck.experiments.design import Experiment


def all_experiments() -> list[Experiment]:
    """In the dissertation's order: by chapter, figures before tables."""
    modules = (
        import_module(f"{chapters.__name__}.{m.name}") for m in pkgutil.iter_modules(chapters.__path__)
    )
    return sorted((each for module in modules for each in getattr(module, "EXPERIMENTS", ())), key=_place)


def select(names: Sequence[str]) -> list[Experiment]:
    """No names mean all. `fig-5.3` may be written `5.3`, and `chapter-5` may be written `5`."""
    chosen = {each.name: each for name in names for each in _named(name)}
    return list(chosen.values()) or all_experiments()


def _named(name: str) -> list[Experiment]:
    groups: dict[str, list[Experiment]] = {}
    for experiment in all_experiments():
        groups[experiment.name] = [experiment]
        groups.setdefault(f"chapter-{_place(experiment)[0]}", []).append(experiment)
    typed = str(name).lower().replace("figure", "fig").replace(" ", "-")
    for spelling in (typed, f"fig-{typed}", f"chapter-{typed}"):
        if spelling in groups:
            return groups[spelling]
    raise unknown("experiment", name, groups)


def _place(experiment: Experiment) -> tuple[int, str, int]:
    kind, chapter, number = re.split("[-.]", experiment.name)
    return int(chapter), kind, int(number)
