"""Slips that once gave a wrong verdict without a word."""

import numpy as np
import pytest

import kwikcheck
from kwikcheck import domains
from kwikcheck.errors import UsageError


@pytest.mark.parametrize(("claim", "name"), [("0 <= pi*log(1/pi)", "pi"), ("1 <= e", "e")])
def test_a_variable_cannot_have_the_name_of_a_constant_in_its_formula(claim, name):
    with pytest.raises(UsageError, match=f"{name} is the constant"):
        kwikcheck.check_inequality(claim, **{name: (0.1, 0.9)})


def test_nor_can_a_tail_bounds():
    with pytest.raises(UsageError, match="e is the constant"):
        kwikcheck.check_tail_bound(lambda rng, size, e: rng.random(size), "e", "0.01", e=(0.1, 0.2))


def test_a_function_may_use_such_a_name():
    assert kwikcheck.check_inequality(lambda pi: (pi, 1), pi=(0, 1)).verdict == "not_refuted"


def test_an_infinite_left_side_gets_no_pass():
    def reverse_pinsker(a, b):
        return np.sum(a[a > 0] * np.log(a[a > 0] / b[a > 0])), np.abs(a - b).sum() ** 2 / b[b > 0].min()

    result = kwikcheck.check_inequality(
        reverse_pinsker, a=domains.simplex(2), b=domains.simplex(2), budget=3000
    )
    assert result.verdict == "inconclusive"
    assert "left side is infinite" in result.summary
