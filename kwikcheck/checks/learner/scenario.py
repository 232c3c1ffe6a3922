"""A scenario: a world, an adversary, a delta and a length, and the genes from which it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kwikcheck.checks.learner.claim import Problem
from kwikcheck.settings import ladder
from kwikcheck.worlds.families.base import World

_FIXED_RULES = ("repeat", "repeat", "probe", "probe", "warm-up", "cycle", "blocks", "return", "shuffle")
_ADAPTIVE_RULES = ("worst samples", "worst samples", "worst answer", "hunt", "hunt")
_LARGEST_TILTED_DELTA = 0.12


@dataclass(frozen=True)
class Scenario:
    world: World
    layout: dict[str, Any]
    rule: str  # of the adversary
    steps: int  # spec.steps
    length: int  # the adversary plans for this many, which is fewer for a slow learner
    delta: float
    opening_delta: float  # spec.delta, and the delta of the first half of the calls
    eps: float | None = None  # spec.eps, under the KWIK protocol
    tilt: float = 0.0  # 1 aims the noise at its own 1 - delta quantile
    tilted_share: float = 1.0  # of the samples that bear on the query, the last ones
    counting: bool = False  # whether it tests the mistake bound
    # Set when the scenario is frozen: the steps scored are first <= t < stop, counted from 0.
    first: int = 0
    stop: int = 0
    counted_eps: float | None = None

    def at_delta(self, delta: float) -> "Scenario":
        opening = delta if self.opening_delta == self.delta else self.opening_delta
        return replace(self, delta=delta, opening_delta=opening)


def setting_genes(settings: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    return {name: [value] if name == "noise" else ladder(name, *value) for name, value in settings.items()}


def genes(problem: Problem, counting: bool) -> dict[str, Sequence[Any]]:
    """`counting` is for the mistake bound, where the inputs matter and the noise hardly does."""
    claim, settings = problem.claim, dict(problem.claim.settings)
    low, high = settings["steps"]
    settings["steps"] = (low, max(low, min(high, problem.longest)))
    if claim.protocol == "ckwik":
        settings.pop("eps", None)
    found = setting_genes(settings)
    found["delta"] = found["delta"][::-1]
    found["others"] = (1, 1, 2, 3, 5, 8, 15, 30, 60, 120, 400, 5000)
    adaptive = claim.inputs == "adaptive"
    if counting:
        found["rule"] = ("repeat", "cycle", "cycle", "blocks", "shuffle", *["least known"] * 3 * adaptive)
        if settings["delta"][0] < _LARGEST_TILTED_DELTA / 200:  # too rare for plain runs to show
            found["tilt"] = (0.0, 1.0, 0.75)
    else:
        found["rule"] = _FIXED_RULES + _ADAPTIVE_RULES * adaptive
        found["tilt"] = (0.0, 1.0, 1.0, 1.0, 0.75)
        found["tilted_share"] = (1.0, 1.0, 1.0, 1.0, 1.0, 0.3, 0.05)
        if claim.scope == "step" and claim.protocol == "ckwik" and claim.delta is None:
            found["opening"] = ("same", "same", "same", "same", "largest", "smallest")
    return found | problem.family.genes(settings)


def themes(problem: Problem, counting: bool) -> list[dict[str, Any]]:
    """Errors come from noise, from bias, or from choosing among samples; each has its extreme."""
    of_family = problem.family.themes()
    if counting:
        rules: list[dict[str, Any]] = [
            {"rule": "least known", "others": max},
            {"rule": "cycle", "others": max},
            {"rule": "repeat", "tilt": 1.0},
            {},
        ]
        return [{}] + [theme | rule for theme in of_family["novelty"] for rule in rules]
    rare = {"rule": "repeat", "tilt": 1.0, "tilted_share": 1.0, "quiet": "none"}
    contrast = rare | {"rule": "warm-up", "quiet": "others", "n_actions": max, "other_actions": "all"}
    noise: list[dict[str, Any]] = [rare | {"delta": min}, rare, {"delta": max, "tilt": 0.0}, contrast]
    # The longest runs show drift and overflow, and offer the most to choose from.
    lasting = [rare | {"n_actions": max, "delta": min}] * 3 + [
        rare,
        contrast | {"n_states": max, "others": 120},
    ]
    if problem.claim.inputs == "adaptive" or problem.claim.scope == "run":
        many = {"n_states": max, "n_actions": max, "other_actions": "all", "tilt": 0.0, "quiet": "none"}
        wide, deep = ("worst samples", "hunt") if problem.claim.scope == "step" else ("cycle", "blocks")
        noise += [many | {"rule": wide, "others": 120}, many | {"rule": deep, "others": 30, "delta": max}]
        lasting.append(noise[-1])
    bias: list[dict[str, Any]] = [{"rule": "probe"}, {"rule": "probe", "delta": max}, {}]
    return (
        [extra | theme for theme in of_family["noise"] for extra in noise]
        + [extra | theme for theme in of_family["bias"] for extra in bias]
        + [extra | theme | {"steps": max} for theme in of_family["noise"] for extra in lasting]
        + [{}] * 6
    )


def build(problem: Problem, values: Mapping[str, Any], counting: bool = False) -> Scenario:
    length = min(values["steps"], problem.longest)
    values = {
        **values,
        "others": 1 if values["rule"] == "repeat" else max(min(values["others"], length - 1), 1),
    }
    smallest, largest = problem.claim.settings["delta"]
    openings = {"same": values["delta"], "largest": largest, "smallest": smallest}
    layout = problem.family.layout(values)
    return Scenario(
        world=problem.family.world(values, layout),
        layout=layout,
        rule=values["rule"],
        steps=values["steps"],
        length=length,
        delta=values["delta"],
        opening_delta=openings[values.get("opening", "same")],
        eps=values.get("eps"),
        tilt=values.get("tilt", 0.0) if values["delta"] <= _LARGEST_TILTED_DELTA else 0.0,
        tilted_share=values.get("tilted_share", 1.0),
        counting=counting,
        stop=length,
    )


def from_plain(data: Mapping[str, Any]) -> Scenario:
    return Scenario(**{**data, "world": World(**data["world"])})
