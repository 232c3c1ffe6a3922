"""Formulas as sympy expressions, their evaluation, and dimensions of function classes."""
