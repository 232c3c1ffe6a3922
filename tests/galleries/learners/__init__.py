"""Learners whose verdicts are known without the checker.

The first word of a learner's docstring files it, and the rest gives the reason.
"""

from . import factored, finite, linear, lipschitz, rkhs, subtle, tabular


def _marked(opening):
    return [
        learner
        for module in (tabular, lipschitz, factored, linear, rkhs, finite, subtle)
        for learner in vars(module).values()
        if hasattr(learner, "claim") and learner.__doc__.startswith(opening)
    ]


BROKEN = _marked("Broken:")
TIGHT = _marked("Tight:")  # correct, and failing with chance exactly delta in some world
CORRECT = _marked("Correct:") + TIGHT
SUBTLE = _marked("Subtle:")  # broken, but only just, or only in a rare world
CLOSE = _marked("Close:")  # correct, with little or no slack
UNTESTABLE = _marked("Untestable:")  # the right verdict is `inconclusive`
CONTRACT_BREAKERS = _marked("Breaks the contract:")  # the right verdict is `error`
