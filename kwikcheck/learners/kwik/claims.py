"""The form that every KWIK claim has."""

from typing import Any

from kwikcheck.contracts import Claim, Metric


def kwik_claim(family: str, metric: Metric, bound: str | None, **settings: Any) -> Claim:
    """With chance 1 - delta, every answer of a run is within eps, and at most `bound` steps abstain."""
    return Claim(family, metric, scope="run", protocol="kwik", bound=bound, settings=settings)
