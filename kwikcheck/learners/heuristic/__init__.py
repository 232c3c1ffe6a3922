"""Regressors whose stated error is a rule of thumb, not a guarantee."""
