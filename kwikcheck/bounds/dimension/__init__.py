"""Dimensions of function classes: eluder, covering and Kolmogorov."""
