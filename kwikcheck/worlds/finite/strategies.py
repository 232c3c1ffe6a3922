"""Hypothesis strategies of finite worlds, for property tests of one's own."""

from collections.abc import Sequence

from hypothesis import strategies as st

from kwikcheck.errors import unknown
from kwikcheck.worlds.finite.shapes import LADDERS, SHAPES, Design, build
from kwikcheck.worlds.finite.world import FiniteWorld


def mdps(
    *,
    n_states: tuple[int, int] = (2, 10),
    n_actions: tuple[int, int] = (2, 4),
    shapes: Sequence[str] = tuple(SHAPES),
    communicating: bool = False,
) -> st.SearchStrategy[FiniteWorld]:
    """The worlds that `check_agent` searches. They shrink towards a small bandit without noise."""
    for shape in shapes:
        if shape not in SHAPES:
            raise unknown("shape", shape, SHAPES)
    parts = {name: st.sampled_from(ladder) for name, ladder in (LADDERS | {"shape": tuple(shapes)}).items()}
    designs = st.builds(Design, n_states=st.integers(*n_states), n_actions=st.integers(*n_actions), **parts)
    return designs.map(lambda design: build(design, communicating))
