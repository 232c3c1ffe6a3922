"""Checking a learner's CKWIK or KWIK claim."""
