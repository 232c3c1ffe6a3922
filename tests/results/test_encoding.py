import enum
import json
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from kwikcheck.results.encoding import Unreadable, decode, encode
from kwikcheck.worlds.finite.strategies import mdps

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=30)
KEYS = st.one_of(st.integers(), st.text(max_size=3), st.just("$"), st.tuples(st.booleans()))
LEAVES = st.one_of(st.none(), st.floats(), st.fractions(), st.binary(), st.complex_numbers(), KEYS)
DATA = st.recursive(
    LEAVES, lambda it: st.lists(it) | st.tuples(it, it) | st.dictionaries(KEYS, it), max_leaves=8
)


class Colour(enum.Enum):
    RED = 1


class Pair(NamedTuple):
    first: Fraction
    second: frozenset


@dataclass(frozen=True)
class Holder:
    colour: Colour
    pair: Pair
    cap: float


def through_json(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False)), (__name__, "kwikcheck"))


@SEEDED
@given(DATA)
def test_plain_data_comes_back_with_its_types(value):
    assert repr(through_json(value)) == repr(value)


@SEEDED
@given(
    arrays.arrays(
        st.sampled_from(["f4", "f8", "i1", "u8", "?", "c16"]), arrays.array_shapes(min_dims=0, min_side=0)
    )
)
def test_an_array_comes_back_with_its_shape_and_dtype(array):
    np.testing.assert_array_equal(through_json(array), array, strict=True)


@settings(SEEDED, max_examples=15)
@given(mdps())
def test_a_world_comes_back_and_samples_as_before(world):
    back = through_json(world)
    np.testing.assert_array_equal(back.mdp.transitions, world.mdp.transitions)
    assert (back.reset(0.3), back.step(0, 1, 0.7, 0.2)) == (world.reset(0.3), world.step(0, 1, 0.7, 0.2))


def test_objects_come_back_only_if_their_class_is_already_loaded():
    value = Holder(Colour.RED, Pair(Fraction(1, 3), frozenset({2})), -math.inf)
    assert through_json(value) == value
    with pytest.raises(Unreadable, match="no longer defined"):
        decode(encode(value), ("kwikcheck",))
    with pytest.raises(Unreadable, match="function"):
        through_json(through_json)
