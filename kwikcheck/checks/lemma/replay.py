"""Deciding a lemma again at its stored points. A function is found by reference, or passed in."""

import re
from ast import literal_eval
from collections.abc import Callable, Mapping
from typing import Any

from kwikcheck.checks.lemma.domains import Point, read_domains
from kwikcheck.checks.lemma.inequality import Chain
from kwikcheck.checks.lemma.records import point_of
from kwikcheck.checks.lemma.runner import Runner
from kwikcheck.checks.lemma.tail_bound import TailBound, check_once
from kwikcheck.errors import UsageError
from kwikcheck.results.check import CheckResult, Part, Witness
from kwikcheck.results.encoding import Unreadable

_IN_WORDS = {
    "inequality": r"(?P<claim>.+?)(?:, where (?P<assuming>.+))?\.",
    "tail-bound": r"P\(X > (?P<threshold>.+)\) ≤ (?P<probability>.+?)(?:, where (?P<assuming>.+))?"
    r", for X drawn by (?P<sampler>.+)\.",
}


def replay_lemma(
    stored: CheckResult, function: Any, given: Mapping[str, Any], load: Callable[[str], Any]
) -> CheckResult:
    """`function` stands in for the sampler or claim, and `given` for the first call's other arguments."""
    part = stored.deciding or stored.parts[0]
    witnesses = [each for each in (part.worst, part.smallest) if each]
    if stored.verdict == "inconclusive" or not witnesses:
        raise UsageError("That check was inconclusive, so it has no witness. Run the check again.")
    is_tail = part.name == "tail-bound"
    main = "sampler" if is_tail else "claim"
    passed = {**given, main: load(function) if isinstance(function, str) else function or given.get(main)}
    keywords = {
        name: _term(name, record, name == main, load) if passed.get(name) is None else passed[name]
        for name, record in (stored.options or _from_words(part)).items()
    }
    points = [_point(witness) for witness in witnesses]
    domains = read_domains({name: [point[name] for point in points] for name in points[0]})
    if is_tail:
        claim, seed, alpha = TailBound(**keywords, domains=domains), stored.seed or 0, stored.alpha or 1e-6
        result = check_once(claim, Runner(), seed, alpha, None if stored.written_as else stored)
    else:
        chain = Chain(**keywords, seed=stored.seed or 0)
        result = chain.result(chain.revisit(domains, points))
        result.summary += " A replay does not search." * (result.verdict != "refuted")
    result.facts = stored.facts | {"points tried": len(points)}
    result.not_tested = ["Any other point: a replay does not search."]
    return result


def _term(name: str, record: Any, is_main: bool, load: Callable[[str], Any]) -> Any:
    if isinstance(record, list):
        return [_term(name, each, is_main, load) for each in record]
    if not isinstance(record, dict):
        return record
    if record.get("reference") is None:
        how = "function" if is_main else f"params={{{name!r}: ...}}"
        raise UsageError(
            f"The lemma's {name} has no file to import. Pass it in: kwikcheck.replay(result, {how})."
        )
    return load(record["reference"])


def _point(witness: Witness) -> Point:
    """Format 1 has the values only as text."""
    try:
        if witness.scenario is None:
            return {name: literal_eval(text) for name, text in witness.spec.items()}
        return point_of(witness)
    except (Unreadable, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise UsageError(f"The lemma's point cannot be built again ({error}). Run the check again.") from None


def _from_words(part: Part) -> dict[str, Any]:
    """Format 1 has the claim only as a sentence, in which a function is just a name."""
    found = re.fullmatch(_IN_WORDS[part.name], part.claim)
    if found is None:
        raise UsageError("That result does not hold its claim. Run the check again.")

    def record(name: str, text: str) -> Any:
        is_function = name == "sampler" or text.endswith(("(…)", " holds", " the second"))
        return {} if is_function else text

    keywords = {name: record(name, text or "") for name, text in found.groupdict().items()}
    keywords["assuming"] = [record("", each) for each in (found["assuming"] or "").split(" and ") if each]
    return keywords | ({"draws": None} if part.name == "tail-bound" else {"tolerance": 1e-9})
