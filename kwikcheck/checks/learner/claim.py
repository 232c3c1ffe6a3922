"""A learner's claim: what it declares, overridden by what the user asks for, and checked for sense."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, get_args

from kwikcheck import contracts
from kwikcheck.checks.engine.claims import merge
from kwikcheck.checks.learner.simulator import simulated
from kwikcheck.contracts import Claim
from kwikcheck.errors import UsageError, unknown
from kwikcheck.runtime.guard import load_guarded
from kwikcheck.runtime.subject import Subject, locate
from kwikcheck.settings import parse_range
from kwikcheck.worlds.families.base import Family
from kwikcheck.worlds.families.registry import FAMILIES

_CHOICES = {
    "metric": get_args(contracts.Metric),
    "scope": get_args(contracts.Scope),
    "inputs": get_args(contracts.Inputs),
    "protocol": get_args(contracts.LearnerProtocol),
}
_RUN_RANGES = {"delta": (0.001, 0.5), "steps": (1, 5000)}
_KWIK_EPS = (0.02, 0.9)
MOST_CELLS = 5 * 10**7  # steps times the length of an estimate


@dataclass(frozen=True)
class Problem:
    """A learner with its whole claim. `claim.settings` holds a range for every numeric setting."""

    learner: Subject
    params: Mapping[str, Any]
    claim: Claim
    step_timeout: float

    @property
    def factory(self) -> Any:
        """This and `family` load the user's code, so they belong in a worker."""
        return load_guarded(self.learner, self.step_timeout)

    @property
    def family(self) -> Family:
        family = self.claim.family
        return FAMILIES[family] if isinstance(family, str) else simulated(family, self.step_timeout)

    @property
    def family_name(self) -> str:
        family = self.claim.family
        return family if isinstance(family, str) else str(family.reference or family.name)


def resolve(declared: Mapping[str, Any], asked: Mapping[str, Any], folder: str | None = None) -> Claim:
    keys = [field.name for field in fields(Claim)]
    of_family = {"family": set(keys) - set(_CHOICES)}
    merged = merge(declared, asked, whose="learner", keys=keys, choices=_CHOICES, depends_on=of_family)
    if "family" not in merged:
        raise UsageError(
            f"Name a family with --family: {', '.join(FAMILIES)}, or FILE.py:NAME for a simulator."
        )
    claim = Claim(**merged)
    built_in = FAMILIES.get(claim.family) if isinstance(claim.family, str) else None
    family = claim.family if built_in else locate(claim.family, dict.fromkeys(FAMILIES, ""), "family", folder)
    metric = claim.metric or (built_in.default_metric if built_in else None)
    if metric is None:
        choices_text = ", ".join(_CHOICES["metric"])
        raise UsageError(
            f"Name the metric of epsilon with --metric ({choices_text}): a guess could accuse wrongly."
        )
    settings = family_settings(built_in, claim.protocol, merged["settings"])
    low, high = settings["delta"]
    bound = None if claim.bound is None or str(claim.bound).lower() == "none" else str(claim.bound)
    if bound is not None and not bound.strip():
        raise UsageError("The bound is empty. Give a formula, or none for no bound.")
    delta = low if low == high else None
    return replace(claim, family=family, metric=metric, bound=bound, settings=settings, delta=delta)  # type: ignore[arg-type]


def family_settings(family: Family | None, protocol: str, asked: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {**(family.ranges if family else {}), **_RUN_RANGES}
    if family and family.noises:
        settings["noise"] = family.noises[0]
    if protocol == "kwik":
        settings["eps"] = _KWIK_EPS
    known = [*settings, "eps", *(family.optional if family else ())]
    for name, given in asked.items():
        if name not in known:
            raise unknown("setting for this family:", name, known)
        if name == "noise" and family and given not in family.noises:
            raise unknown("noise", str(given), family.noises)
        settings[name] = given if name == "noise" else parse_range(name, given)
    if "noise_bound" in settings and settings["noise"] != "bounded":
        raise UsageError("noise_bound goes with noise=bounded.")
    width = max(settings.get(name, (1, 1))[1] for name in ("n_states", "dim", "out_dim"))
    if width * settings["steps"][1] > MOST_CELLS:
        raise UsageError(f"steps times the length of an estimate must be at most {MOST_CELLS:.0e}.")
    if family and (entries := family.entries(settings)) > family.most_entries:
        axes = " × ".join(family.table_axes)
        raise UsageError(f"{axes} must be at most {family.most_entries:,}, not {entries:,}.")
    return settings
