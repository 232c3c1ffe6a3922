"""What the learners that are made of other learners share."""

from collections.abc import Callable
from typing import Any

from kwikcheck.contracts import Learner, Spec

Factory = Callable[[Spec], Learner]
Answer = tuple[Any, float] | None


def narrowed(spec: Spec, **changes: Any) -> Spec:
    """The spec of a sub-learner."""
    return Spec(**vars(spec) | changes)
