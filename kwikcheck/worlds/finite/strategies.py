"""Hypothesis strategies of finite worlds: where the search starts, and for property tests of one's own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from kwikcheck.arrays import Floats
from kwikcheck.errors import unknown
from kwikcheck.settings import ladder
from kwikcheck.worlds.finite.assumptions import FREE_SHAPES, Assumptions
from kwikcheck.worlds.finite.shapes import LADDERS, SHAPES, Design, build
from kwikcheck.worlds.finite.tables import Tables
from kwikcheck.worlds.finite.world import FiniteWorld

_PLACES = ("next", "same", "first", "previous", "last", "any")
# Where an action goes with a chance, and where otherwise. The chances run through every scale of mixing time.
_MOVES = (
    *((place, "same", 1.0) for place in _PLACES * 4),
    *(("next", "same", chance) for chance in (0.5, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003) * 4),
    *product(("next", "last", "any"), ("first", "previous", "same"), (0.9, 0.5, 0.1, 0.01)),
)
_MEANS = (0.0, 1.0, 0.5) * 5 + (0.02, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.98)
_PAYS = tuple(product(_MEANS, (True, False, True)))
_SHARING = (None, "by action", "by state", "by all")
_EXTRA_SMALLEST = 16  # small worlds are learned soonest, so most faults show there first


class _Rule(NamedTuple):
    """What an action does, in whichever state."""

    move: tuple[str, str, float]
    pay: tuple[float, bool]  # the mean, and whether it is paid as 0 or 1

    def law(self, state: int, n_states: int) -> Floats:
        *places, chance = self.move
        targets = {"next": (state + 1) % n_states, "same": state, "previous": max(state - 1, 0), "first": 0}
        hoped, other = (
            np.full(n_states, 1 / n_states)
            if place == "any"
            else 1.0 * (np.arange(n_states) == targets.get(place, n_states - 1))
            for place in places
        )
        return np.asarray(chance * hoped + (1 - chance) * other)


def _sizes(name: str, low: int, high: int) -> st.SearchStrategy[int]:
    return st.sampled_from([low] * _EXTRA_SMALLEST + ladder(name, low, high))


def _tables(
    n_states: int, n_actions: int, rules: Sequence[_Rule], moves: str | None, pays: str | None, turned: bool
) -> Tables:
    """There is a rule for the last action and one for the others, in the last state and in the others.

    Moves and pays may each go by the action alone, by the state alone, or be the same for all.
    """
    states, actions = np.indices((n_states, n_actions))
    by_state, by_action = 2 * (states == n_states - 1), 1 * (actions == (0 if turned else n_actions - 1))
    chosen = dict(zip(_SHARING, (by_state + by_action, by_action, by_state, 0 * states), strict=True))
    laws = [[rules[each].law(state, n_states) for each in row] for state, row in enumerate(chosen[moves])]
    rewards, noisy = np.array([rule.pay for rule in rules])[chosen[pays]].transpose(2, 0, 1)
    return Tables(np.array(laws), rewards, noisy > 0)


def _turned(values: Sequence[Any], places: int) -> st.SearchStrategy[Any]:
    """Hypothesis copies a value from one strategy to an equal one, so the rules get unequal ones."""
    return st.sampled_from([*values[places:], *values[:places]])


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
    return searched_drafts(assumed).map(
        lambda draft: assumed.built(draft) if isinstance(draft, Design) else draft
    )


def searched_drafts(assumed: Assumptions) -> st.SearchStrategy[FiniteWorld | Design]:
    """For the free shapes. A world that is too large for its tables to be edited is left as a design."""

    def of_its_size(design: Design) -> st.SearchStrategy[FiniteWorld | Design]:
        sizes = (design.n_states, design.n_states), (design.n_actions, design.n_actions)
        return (
            st.just(design)
            if design.is_large
            else _dense(replace(assumed, n_states=sizes[0], n_actions=sizes[1]))
        )

    return designs(assumed).flatmap(of_its_size) if assumed.may_be_large else _dense(assumed)


def _dense(assumed: Assumptions) -> st.SearchStrategy[FiniteWorld]:
    by_rules = st.builds(
        _tables,
        _sizes("n_states", *assumed.n_states),
        _sizes("n_actions", *assumed.n_actions),
        st.tuples(*(st.builds(_Rule, _turned(_MOVES, rule), _turned(_PAYS, 3 * rule)) for rule in range(4))),
        st.sampled_from(_SHARING),
        st.sampled_from(_SHARING[:-1]),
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
