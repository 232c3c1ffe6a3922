"""Checking a claim from a table of runs, for learners written in any language."""
