"""A learner's bound put into a theorem that has a place for one."""

from dataclasses import replace
from typing import Any

from kwikcheck.bounds.catalogue import catalogue, lookup
from kwikcheck.bounds.composition import compose, entry_for
from kwikcheck.bounds.entry import Entry
from kwikcheck.bounds.reading import entries_in, is_entry_name
from kwikcheck.bounds.variables import POSITIVE_NOISE
from kwikcheck.contracts import Claim
from kwikcheck.errors import UsageError
from kwikcheck.learners.registry import LEARNERS

# The accuracy in each metric that gives eps in L1. Between Gaussians, L1 ≤ distance/noise_sd (Eq. 4.6).
_FOR_L1 = {
    "l1": "eps",
    "tv": "eps/2",
    "l2": "noise_sd*eps",
    "l2-squared": "(noise_sd*eps)**2",
    "linf": "noise_sd*eps/sqrt(dim)",
}
_FOR_L1_OF_A_TABLE = _FOR_L1 | {
    "l2": "eps/sqrt(n_states)",
    "l2-squared": "eps**2/n_states",
    "linf": "eps/n_states",
}


def with_learner(theorem: Entry, learner: Any) -> Entry:
    """`learner` is a learner that declares a bound, or the name of a catalogue entry."""
    if "B" not in theorem.slots:
        takers = ", ".join(name for name, entry in catalogue().items() if "B" in entry.slots)
        raise UsageError(f"{theorem.name} has no place for a learner's bound. These have: {takers}.")
    if isinstance(learner, str) and is_entry_name(learner) and not learner.endswith(".py"):
        name, inner = learner, entry_for(learner)
        metric, accuracy = inner.metric, _FOR_L1[inner.metric]
        is_enough = "n_actions" in inner.variables  # otherwise it is about one distribution
        lack = "covers one distribution, and the theorem needs every state and action"
    else:
        name, claim = _declared(learner)
        inner, metric = entry_for(str(claim.bound)), claim.metric or "l1"
        accuracy = (_FOR_L1_OF_A_TABLE if claim.family == "tabular" else _FOR_L1)[metric]
        is_enough = claim.scope == "run" and claim.inputs == "adaptive" and not claim.heuristic
        lack = "does not promise accuracy over whole runs of adaptive inputs, as the theorem needs"
    if not _needs_l1(theorem):
        return compose(theorem, "B", inner)
    composed = _noting_conversion(compose(theorem, "B", inner, {"eps": accuracy}), name, metric, accuracy)
    if is_enough:
        return composed
    if composed.status != "false as printed":
        composed = replace(composed, status="unconfirmed")
    return replace(composed, assumptions=(*composed.assumptions, f"{name} {lack}."))


def with_bound(theorem: Entry, text: str) -> Entry:
    """For B=TEXT. Each entry that it names has a metric, and is converted; other terms are taken as L1."""
    if is_entry_name(text):
        return with_learner(theorem, text)
    metrics = {name: lookup(name).metric for name in entries_in(text) if _needs_l1(theorem)}
    arguments = {name: {"eps": _FOR_L1[metric]} for name, metric in metrics.items()}
    composed = compose(theorem, "B", entry_for(text, arguments))
    for name, metric in metrics.items():
        composed = _noting_conversion(composed, name, metric, _FOR_L1[metric])
    return composed


def _needs_l1(theorem: Entry) -> bool:
    """A PAC-MDP theorem does. A KWIK combination keeps its parts' metric."""
    return "gamma" in theorem.variables


def _noting_conversion(composed: Entry, name: str, metric: str, accuracy: str) -> Entry:
    if accuracy == "eps":
        return composed
    notes = [f"{name} is asked for {accuracy} in {metric}, which gives eps in L1."]
    if "noise_sd" in accuracy:
        notes.append("Noise is Gaussian, with standard deviation noise_sd in each coordinate.")
        composed = replace(composed, own_variables=(*composed.own_variables, POSITIVE_NOISE))
    return replace(composed, assumptions=tuple(dict.fromkeys((*composed.assumptions, *notes))))


def _declared(learner: Any) -> tuple[str, Claim]:
    from kwikcheck.runtime.subject import locate

    subject = locate(learner, LEARNERS, "learner")
    try:
        declared = getattr(subject.load(), "claim", {})
        claim = declared if isinstance(declared, Claim) else Claim(**{"family": None, **declared})
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Cannot read the claim of {subject.name}: {error!r}.") from error
    if claim.bound is None:
        raise UsageError(f"{subject.name} declares no bound in its claim. Give one as B=FORMULA.")
    if claim.metric not in _FOR_L1 and (claim.metric or claim.family != "tabular"):
        raise UsageError(f"{subject.name} must name its metric in its claim: one of {', '.join(_FOR_L1)}.")
    return subject.name, claim
