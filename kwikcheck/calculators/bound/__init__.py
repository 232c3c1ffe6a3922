"""The calculator of bounds."""

from kwikcheck.calculators.bound.api import bound, sweep

__all__ = ["bound", "sweep"]
