"""What the script of a witness against a user's own property needs."""

import inspect
from typing import Any

from kwikcheck.checks.engine.comparing import Limit
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.checks.engine.showing import parts_of
from kwikcheck.checks.export.fresh_runs import for_a_rate
from kwikcheck.checks.falsify import UsersProperty
from kwikcheck.results.check import Evidence


def values(claim: UsersProperty, scenario: Sealed, evidence: Evidence) -> dict[str, Any]:
    data = claim.data(scenario)
    return {
        "subject": claim.source,
        "params": dict(claim.params.value),
        "is_class": inspect.isclass(claim.source.load()),
        "scenario": data,
        "rounding": Limit.of(1.0, parts_of(data), 0.0).rounding,
        "fresh": for_a_rate(claim, scenario, evidence, 1),
    }
