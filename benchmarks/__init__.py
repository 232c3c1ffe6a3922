"""Timings and long studies. `python -m benchmarks` runs the comparisons with peers."""
