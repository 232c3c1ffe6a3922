"""Test guarantees in reinforcement-learning theory."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that importing the package costs nothing.
_EXPORTS = {
    "Claim": "contracts",
    "Spec": "contracts",
    "UsageError": "errors",
    "assert_agent_claim": "testing",
    "assert_claim": "testing",
    "bound": "calculators.bound",
    "check": "checks.learner.api",
    "check_agent": "checks.agent.api",
    "check_inequality": "checks.lemma",
    "check_log": "checks.log.api",
    "check_psrl": "checks.posterior.api",
    "check_tail_bound": "checks.lemma",
    "eluder": "calculators.eluder",
    "from_sklearn": "learners.refitted.scikit_learn",
    "load": "results.files",
    "replay": "checks.replay",
    "report": "reports.api",
    "reproduce": "experiments.api",
    "run_psrl": "checks.posterior.api",
    "save": "results.files",
    "sweep": "calculators.bound",
}
__all__ = sorted(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name in ("audit", "strategies"):
        return import_module(f"kwikcheck.{name}")
    if name not in _EXPORTS:
        raise AttributeError(f"module 'kwikcheck' has no attribute {name!r}")
    return getattr(import_module(f"kwikcheck.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
