"""Continuous benchmark worlds. Importing this package registers them with Gymnasium."""

from kwikcheck.worlds.control.registry import make_world

__all__ = ["make_world"]
