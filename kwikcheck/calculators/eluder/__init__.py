"""The eluder dimension of a class, with a checked witness."""

from kwikcheck.calculators.eluder.api import eluder

__all__ = ["eluder"]
