"""Checking an agent against the exact values of its world."""
