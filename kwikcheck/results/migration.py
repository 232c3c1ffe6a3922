"""From format 1, where each kind of check had a result of its own, to format 2. No finding is lost.

This works on the JSON itself, so that it does not change when the checks do. Each function takes out the
fields that moved and hands on the rest, which leaves any unknown field for validation to refuse.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

_NOT_FINITE = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
_LEARNER_TITLES = {"accuracy": "Accuracy", "bound": "Mistake bound"}
_REGRET_TERMS = {
    "regret": "regret",
    "optimal_minus_imagined": "optimal less imagined",
    "bellman_error": "Bellman error",
    "martingale": "martingale",
}


def from_format_1(old: Json) -> Json:
    """`old` is used up. A field that it lacks raises KeyError."""
    convert = _CHECKS.get(old["kind"])
    if convert is None:
        return old | {"format": 2}
    moved = convert(old, {"verdict": old["verdict"], "summary": old["summary"]})
    return old | moved | {"format": 2, "written_as": 1}


def _take(old: Json, *names: str) -> Json:
    return {name: old.pop(name) for name in names}


def _present(facts: Json) -> Json:
    return {name: value for name, value in facts.items() if value is not None}


def _subject(old: Json, declared: str = "") -> Json:
    del old["folder"]  # it was absolute, and so led a copy of a project back to the original
    return old | {"params": _encoded(old["params"]), "declared": declared}


def _encoded(value: Any) -> Any:
    """Format 1 wrote an infinite parameter as text."""
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    if isinstance(value, dict):
        return {name: _encoded(item) for name, item in value.items()}
    return {"$": "float", "text": _NOT_FINITE[value]} if value in _NOT_FINITE else value


def _rate(old: Json) -> Json:
    sampling = "tilted" if old.pop("tilted") else "plain"
    return old | {"sampling": sampling}


def _evidence(old: Json) -> Json:
    return old | {"rate": _rate(old["rate"])}


def _witnesses(old: Json, convert: Callable[[Json], Json]) -> Json:
    return {name: each and convert(each) for name, each in _take(old, "smallest", "worst").items()}


def _chart(caption: str, x_label: str, y_label: str, x: list[float], curves: Json) -> Json:
    joined = {name: (x, y) for name, y in curves.items()}
    return {"caption": caption, "x_label": x_label, "y_label": y_label, "curves": joined}


def _learner(old: Json, _: Json) -> Json:
    claim = old.pop("claim") or {}
    subject = _subject(old.pop("learner"), claim.pop("declared", ""))
    return {"subject": subject, "options": claim, "parts": [_learner_part(part) for part in old["parts"]]}


def _learner_part(old: Json) -> Json:
    witnesses = _witnesses(old, _learner_witness)
    if points := old.pop("mistakes"):
        eps, mistakes, bounds = ([point[name] for point in points] for name in ("eps", "mistakes", "bound"))
        curves = {"bound B(ε)": bounds, "mistakes": mistakes}
        caption = "Mistakes in one run, against the bound at each ε."
        witnesses["worst"]["charts"] = [_chart(caption, "ε", "steps", eps, curves)]
    return old | witnesses | {"title": _LEARNER_TITLES[old["name"]], "rates": [*map(_rate, old["rates"])]}


def _learner_witness(old: Json) -> Json:
    trace = old["trace"] | _take(old, "scored", "profile", "eps", "mistakes") | {"kind": "learner"}
    return old | {"trace": trace, "evidence": _evidence(old["evidence"])}


def _agent(old: Json, finding: Json) -> Json:
    claim = old.pop("claim") or {}
    part = finding | _take(old, "formula", "source", "usage", "exponents") | _witnesses(old, _agent_witness)
    part["claim"] = old.pop("statement")
    parts = [part | {"name": claim["claim"], "title": claim["claim"].capitalize()}] if claim else []
    return {"subject": _subject(old.pop("agent")), "options": claim, "parts": parts}


def _agent_witness(old: Json) -> Json:
    evidence, scale = _evidence(old["evidence"]), old.pop("regret_scale")
    new = {
        "scenario": _take(old, "stop"),
        "evidence": evidence,
        "trace": old["trace"] | {"kind": "agent"},
        "facts": old.pop("counts") | {"error of exact values, at most": old.pop("value_error")},
    }
    if scale is not None:
        limit = scale * evidence["rate"]["allowed"]
        new["mean"] = {"quantity": "mean regret", "scale": scale, "limit": limit}
    return old | new


def _lemma(old: Json, finding: Json) -> Json:
    name, title = ("tail-bound", "Tail bound") if old["alpha"] else ("inequality", "Inequality")
    part = finding | {"name": name, "title": title, "claim": old.pop("claim")}
    part["formula"] = old.pop("latex") or ""
    point, simplest, rate = _take(old, "point", "simplest_point", "rate").values()
    sides = _present({"left side": old.pop("left"), "right side": old.pop("right")})
    if point or rate or sides:
        evidence = rate and {"rate": _rate(rate), "alpha": old["alpha"]}
        part["worst"] = {"description": "", "spec": point, "evidence": evidence, "facts": sides}
    if simplest:
        part["smallest"] = {"description": "", "spec": simplest}
    domains = {f"domain of {variable}": domain for variable, domain in old.pop("domains").items()}
    return {
        "subject": {"name": title},
        "parts": [part],
        "facts": domains | {"points tried": old.pop("points_tried")},
        "not_tested": ["Anything outside the domains."],
    }


def _log(old: Json, finding: Json) -> Json:
    evidence, trace, profile = _take(old, "evidence", "trace", "profile").values()
    witness = {
        "description": f"Scored on {evidence.pop('scored')}.",
        "evidence": _evidence(evidence) | {"alpha": old["alpha"]},
        "trace": trace and trace | {"kind": "log"},
    }
    title = "Accuracy" if old["measured"] == "error" else "Coverage of observations"
    part = finding | _take(old, "claim", "formula", "readings")
    facts = _take(old, "rows", "runs", "steps", "misses")
    facts |= {"largest error over its ε": old.pop("usage"), "runs needed": old.pop("runs_needed")}
    charts = []
    if profile:
        curves = {"missed": profile["rates"], "δ": profile["allowed"]}
        caption = "The share of rows that missed, along the run."
        charts = [_chart(caption, "step", "share", profile["steps"], curves)]
    return {
        "parts": [part | {"name": old.pop("measured"), "title": title, "worst": witness}],
        "subject": {"name": old.pop("file")},
        "options": _take(old, "scope", "delta"),
        "facts": _present(facts),
        "charts": charts,
    }


def _psrl(old: Json, _: Json) -> Json:
    split, options = old.pop("split"), _take(old, "system", "delta")
    curves = {name: split[term] for term, name in _REGRET_TERMS.items()}
    totals = {f"mean total: {name}": values[-1] for name, values in curves.items()}
    caption = "Mean regret, and the three terms that sum to it."
    return {
        "subject": {"name": f"{old.pop('agent')} on the {options['system']} system"},
        "options": options,
        "parts": [_link(link) for link in old.pop("links")],
        "facts": {"runs": old.pop("runs"), "steps of each": old.pop("steps"), "δ": options["delta"]} | totals,
        "charts": [_chart(caption, "step", "total", split["steps"], curves)],
    }


def _link(old: Json) -> Json:
    about, summary = old.pop("part"), old.pop("evidence")
    return old | {"title": f"{old['name']} ({about})" if about else old["name"], "summary": summary}


_CHECKS = {"check": _learner, "check-agent": _agent, "lemma": _lemma, "check-log": _log, "check-psrl": _psrl}
