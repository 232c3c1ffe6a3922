"""Exploration: a learner, a rule of optimism and a planner."""
