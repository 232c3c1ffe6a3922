"""What the learners that are made of other learners share."""

from collections.abc import Callable
from typing import Any

from kwikcheck.contracts import Learner, Spec

Factory = Callable[[Spec], Learner]
Answer = tuple[Any, float] | None


def narrowed(spec: Spec, **changes: Any) -> Spec:
    """The spec of a sub-learner."""
    return Spec(**vars(spec) | changes)


def as_answer(given: Any, eps: float) -> Answer:
    """The answer of a part with one output. A bare estimate, which KWIK allows, is within `eps`."""
    if given is None:
        return None
    return (given[0], given[1]) if isinstance(given, tuple | list) and len(given) == 2 else (given, eps)
