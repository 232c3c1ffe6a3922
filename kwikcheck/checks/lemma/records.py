"""A lemma as a result holds it: text as text, a function by reference, and a point as data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kwikcheck.bounds.formula import Formula
from kwikcheck.checks.engine.showing import readable, restored, world_in
from kwikcheck.checks.lemma.domains import Domain, Point
from kwikcheck.checks.lemma.terms import in_words
from kwikcheck.results.check import Facts, Witness
from kwikcheck.results.encoding import encode
from kwikcheck.runtime.subject import reference_to

OUTSIDE = "Values of the variables outside the domains that were given."
_LONGEST_EXACT = 160  # characters; the result file always has every digit


def term_record(term: Any) -> Any:
    if isinstance(term, list):
        return [term_record(each) for each in term]
    if callable(term) and not isinstance(term, Formula):
        return {"function": getattr(term, "__name__", "a function"), "reference": reference_to(term)}
    return str(term)


def domain_facts(domains: Mapping[str, Domain]) -> Facts:
    return {f"domain of {name}": domain.text for name, domain in domains.items()}


def witness_at(point: Point, **more: Any) -> Witness:
    spec = {name: _in_full(value) for name, value in point.items()}
    exact, rounded = in_words(point), in_words(point, rounded=True)
    is_long = len(exact) > max(len(rounded), _LONGEST_EXACT)
    description = f"At {rounded}, rounded to four figures." if is_long else f"At {exact}."
    return Witness(description=description, spec=spec, scenario=encode(point), world=world_in(point), **more)


def _in_full(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return str(value.tolist())
    return value if isinstance(value, str) else readable(value)


def point_of(witness: Witness) -> Point:
    return dict(restored(witness))
