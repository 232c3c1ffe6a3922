"""Hypothesis strategies for your own property tests: the worlds and MDPs that the checks draw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from hypothesis import strategies as st

from kwikcheck.checks.learner.claim import family_settings
from kwikcheck.checks.learner.scenario import setting_genes
from kwikcheck.errors import unknown
from kwikcheck.worlds.families.base import Family, Inputs, World
from kwikcheck.worlds.families.noise import Floats
from kwikcheck.worlds.families.registry import FAMILIES
from kwikcheck.worlds.finite.strategies import mdps

__all__ = ["DrawnWorld", "mdps", "worlds"]


@dataclass(frozen=True)
class DrawnWorld:
    """A world of a built-in family, with a simulator's methods."""

    world: World
    _family: Family = field(repr=False)
    _inputs: Inputs = field(repr=False)

    @property
    def spec(self) -> dict[str, Any]:
        return self._family.told(self.world)

    @property
    def inputs(self) -> list[tuple[Any, int]]:
        """The (state, action) pairs that this world was made to be hard at."""
        return list(zip(self._inputs.states, self._inputs.actions, strict=True))

    def draw_input(self, rng: np.random.Generator) -> tuple[Any, int]:
        return self.inputs[rng.integers(len(self._inputs.actions))]

    def mean(self, state: Any, action: int) -> Floats:
        return np.asarray(self._family.means(self.world, Inputs(np.array([state]), [action]))[0])

    def sample(self, state: Any, action: int, rng: np.random.Generator) -> Any:
        noise, inputs = self._family.noise(self.world), Inputs(np.array([state]), [action])
        draws = noise.draw(rng, 1) if noise else None
        samplers = self._family.sampler(self.world, inputs, self.mean(state, action)[None])
        return samplers(draws, rng).sample(0, 0)


def worlds(family: str, **settings: Any) -> st.SearchStrategy[DrawnWorld]:
    """Worlds of a family, its extremes among them. A setting is a value or a (low, high) range."""
    if family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    chosen = FAMILIES[family]
    ranges = family_settings(chosen, "ckwik", [settings])
    genes = setting_genes(ranges) | chosen.genes(ranges) | {"others": (1, 2, 5, 30)}

    def build(values: Mapping[str, Any]) -> DrawnWorld:
        layout = chosen.layout(values)
        world = chosen.world(values, layout)
        return DrawnWorld(world, chosen, chosen.inputs(world.spec, layout))

    return st.fixed_dictionaries({name: st.sampled_from(ladder) for name, ladder in genes.items()}).map(build)
