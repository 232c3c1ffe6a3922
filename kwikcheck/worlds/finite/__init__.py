"""Finite worlds, whose optimal values are known exactly."""
