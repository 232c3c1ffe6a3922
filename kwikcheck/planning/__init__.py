"""Planners. They know nothing of learning."""
