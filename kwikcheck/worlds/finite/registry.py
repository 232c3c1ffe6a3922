"""Finite worlds by name."""

from collections.abc import Callable

from kwikcheck.worlds.finite import classic, generated
from kwikcheck.worlds.finite.world import FiniteWorld

WORLDS: dict[str, Callable[..., FiniteWorld]] = {
    "chain": classic.chain,
    "deepsea": classic.deep_sea,
    "factored": generated.factored_mdp,
    "grid": generated.grid,
    "lock": classic.combination_lock,
    "optimism-trap": classic.optimism_trap,
    "random": generated.random_mdp,
    "riverswim": classic.river_swim,
    "riverswim-strehl": classic.river_swim_strehl,
    "sixarms": classic.six_arms,
}
