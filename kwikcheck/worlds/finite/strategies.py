"""Hypothesis strategies of finite worlds: where the search starts, and for property tests of one's own."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from kwikcheck.errors import unknown
from kwikcheck.planning.mdp import Floats
from kwikcheck.settings import ladder
from kwikcheck.worlds.finite.assumptions import FREE_SHAPES, Assumptions
from kwikcheck.worlds.finite.shapes import LADDERS, SHAPES, Design, build
from kwikcheck.worlds.finite.tables import Tables
from kwikcheck.worlds.finite.world import FiniteWorld

_PLACES = ("next", "same", "first", "previous", "last", "any")
_ROUTES = [*((place, "same") for place in ("next", "previous") * 4), *product(_PLACES, _PLACES[1:])]
_CHANCES = (1.0, 0.5, 1.0, 0.9, 0.1, 0.03, 0.01, 0.003, 0.0005)
_REWARDS = (0.0, 1.0, 0.5, 0.0, 1.0, 0.5, 0.0, 1.0, 0.02, 0.1, 0.3, 0.4, 0.6, 0.7, 0.9, 0.98)
_EXTRA_SMALLEST = 16  # small worlds are learned soonest, so most faults show there first


class _Rule(NamedTuple):
    """What an action does, in whichever state."""

    route: tuple[str, str]  # where it goes with `chance`, and where otherwise
    chance: float
    reward: float
    noisy: bool

    def law(self, state: int, n_states: int) -> Floats:
        targets = {"next": (state + 1) % n_states, "same": state, "previous": max(state - 1, 0), "first": 0}
        hoped, other = (
            np.full(n_states, 1 / n_states)
            if place == "any"
            else 1.0 * (np.arange(n_states) == targets.get(place, n_states - 1))
            for place in self.route
        )
        return self.chance * hoped + (1 - self.chance) * other


def _sizes(name: str, low: int, high: int) -> st.SearchStrategy[int]:
    return st.sampled_from([low] * _EXTRA_SMALLEST + ladder(name, low, high))


def _spread(few: Sequence[object], count: int) -> list[int]:
    """Which of a few things each place gets: the last gets the last, and the others take turns."""
    return [place % max(len(few) - 1, 1) for place in range(count - 1)] + [len(few) - 1]


def _tables(
    n_states: int, n_actions: int, kinds: list[list[_Rule]], shared: str | None, reverse: bool
) -> Tables:
    """`kinds` are kinds of state, each with a few kinds of action."""
    rules = [
        [kinds[kind][which] for which in _spread(kinds[kind], n_actions)] for kind in _spread(kinds, n_states)
    ]
    movers = {"by action": [rules[0]] * n_states, "by all": [[rules[0][0]] * n_actions] * n_states}
    moves = movers.get(shared or "", rules)
    tables = Tables(
        np.array([[rule.law(state, n_states) for rule in row] for state, row in enumerate(moves)]),
        np.array([[rule.reward for rule in row] for row in rules]),
        np.array([[rule.noisy for rule in row] for row in rules]),
    )
    tables.take_actions(np.arange(n_actions)[:: -1 if reverse else 1])
    return tables


def designs(assumed: Assumptions) -> st.SearchStrategy[Design]:
    pinned = {name: [value] for name in LADDERS if (value := getattr(assumed, name, None))}
    sizes = {name: _sizes(name, *getattr(assumed, name)) for name in ("n_states", "n_actions")}
    return st.builds(
        Design, **sizes, **{name: st.sampled_from(each) for name, each in (LADDERS | pinned).items()}
    )


def searched_worlds(assumed: Assumptions) -> st.SearchStrategy[FiniteWorld]:
    """Tables from a few rules that repeat from state to state, or else one of the named shapes."""
    if assumed.shape not in FREE_SHAPES:
        return designs(assumed).map(lambda design: build(design, assumed.communicating))
    parts = (_ROUTES, _CHANCES, _REWARDS, (True, False, True))
    rule = st.builds(_Rule, *(st.sampled_from(part) for part in parts))
    kind = st.sampled_from((2, 1, 2, 2, 3)).flatmap(lambda n: st.lists(rule, min_size=n, max_size=n))
    by_rules = st.builds(
        _tables,
        _sizes("n_states", *assumed.n_states),
        _sizes("n_actions", *assumed.n_actions),
        st.sampled_from((2, 2, 1, 3)).flatmap(lambda n: st.lists(kind, min_size=n, max_size=n)),
        st.sampled_from((None, "by action", "by all")),
        st.booleans(),
    )
    shaped = designs(assumed).map(lambda design: Tables.of(build(design)))
    return (by_rules | shaped).map(assumed.world)


def mdps(
    *,
    n_states: tuple[int, int] = (2, 10),
    n_actions: tuple[int, int] = (2, 4),
    shapes: Sequence[str | None] = (None,),
    communicating: bool = False,
) -> st.SearchStrategy[FiniteWorld]:
    """The worlds from which `check_agent` starts: any, or those of some `shapes`."""
    for shape in shapes:
        if shape is not None and shape not in SHAPES:
            raise unknown("shape", shape, SHAPES)
    each = (Assumptions(n_states, n_actions, shape, communicating=communicating) for shape in shapes)
    return st.one_of([searched_worlds(assumed) for assumed in each])
