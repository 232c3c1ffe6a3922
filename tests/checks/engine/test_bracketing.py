import math

import pytest

from kwikcheck.checks.engine.bracketing import LARGEST, Bracket, threshold


@pytest.mark.parametrize("best", [-40.0, 3e-5, 0.7, 2.5e11])
def test_bisection_brackets_the_threshold(best):
    fails, holds = threshold(lambda value: value < best, 1e-9)
    assert fails < best <= holds and holds == pytest.approx(fails, rel=1e-8)


def test_a_claim_that_always_holds_or_always_fails():
    assert threshold(lambda value: False, 1e-3) is None
    assert threshold(lambda value: True, 1e-3) == (LARGEST, math.inf)


@pytest.mark.parametrize("best", [0.3, 1.01, 5000])
def test_the_bracket_closes_even_if_guesses_are_useless(best):
    bracket, value = Bracket(), 1.0
    for _ in range(18):
        bracket.note(value, is_refuted=value < best)
        value = bracket.following(value)
    assert bracket.is_tight and bracket.refuted < best <= bracket.survives


def test_a_later_refutation_overrules_a_survival():
    bracket = Bracket(survives=2.0)
    bracket.note(3.0, is_refuted=True)
    assert bracket.following(0.0) > 3
