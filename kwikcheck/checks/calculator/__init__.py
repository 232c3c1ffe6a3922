"""The calculator of bounds."""

from kwikcheck.checks.calculator.api import bound, sweep

__all__ = ["bound", "sweep"]
