"""What a learner or an agent says of itself, in its `claim` attribute."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from kwikcheck.contracts import Claim
from kwikcheck.errors import UsageError
from kwikcheck.runtime.guard import IMPORT_TIMEOUT, guarded
from kwikcheck.runtime.subject import Subject


def declared_claim(task: tuple[Subject, float]) -> dict[str, Any]:
    """This loads the user's code, so it belongs in a worker. The second item is the step timeout."""
    subject, step_timeout = task
    with guarded(max(step_timeout, IMPORT_TIMEOUT)):
        factory = subject.load()
        if not callable(factory):
            raise UsageError(
                f"{subject.name} must be a class or a function that takes spec, not an instance."
            )
        declared = getattr(getattr(factory, "func", factory), "claim", {})
        if not isinstance(declared, Mapping | Claim):
            raise UsageError(f"{subject.name}.claim must be a dict, not {declared!r}.")
        return dict(vars(declared) if isinstance(declared, Claim) else declared)


def fingerprint(declared: Mapping[str, Any]) -> str:
    text = re.sub(" at 0x[0-9a-f]+", "", repr(sorted(declared.items())))
    return hashlib.sha256(text.encode()).hexdigest()[:12]
