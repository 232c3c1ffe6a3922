"""The eluder dimension of a class, with a checked witness."""

from kwikcheck.checks.eluder.api import eluder

__all__ = ["eluder"]
