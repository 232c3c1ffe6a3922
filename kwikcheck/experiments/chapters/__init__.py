"""Rows of data. Every module here that has a tuple `EXPERIMENTS` is found by `reproduce`."""
