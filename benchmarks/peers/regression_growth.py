"""How the cost of a `ckwik-kr` step grows with the samples held."""

from benchmarks.harness import Case, Measurement
from benchmarks.peers import online_regression

CASES = [Case("ckwik-kr: a step at 10⁶ samples over a step at 10⁴", goal=2, unit="×", absolute=True)]


def ours() -> Measurement:
    return Measurement(online_regression.ours(10**6).figure / online_regression.ours(10**4).figure)
