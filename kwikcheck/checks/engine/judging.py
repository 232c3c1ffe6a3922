"""From what a search found to a part of the result: its verdict, its witnesses, and its words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from time import time
from typing import Any

from kwikcheck.checks.engine import betting
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.checks.engine.confirmation import Confirmation
from kwikcheck.checks.engine.property import Lead, Property
from kwikcheck.checks.engine.search import Search
from kwikcheck.checks.engine.session import Session
from kwikcheck.checks.engine.verdict import (
    NEAR_END,
    NEGLIGIBLE_EXCESS,
    TOO_FEW_RUNS,
    Findings,
    decide,
    goes_against,
    is_far_above,
    is_too_short,
    starvation,
)
from kwikcheck.results.base import Verdict
from kwikcheck.results.check import Calculation, Evidence, Part, Ranges, Witness
from kwikcheck.words import chance

_FEWEST_TO_CALL_UNTESTED = 5
_VISIBLY = 1.001  # a smaller factor does not show in the digits of a summary
_SAMPLING = {
    "plain": "",
    "tilted": " with importance sampling",
    "conditioned": " with importance sampling, aimed at failures that a fitted model of the code predicts",
}


def _record(claim: Property[Any], meter: Meter, scenario: Any, evidence: Evidence, value: float) -> Witness:
    """The run must repeat the value that it gave the bet, or else runs were not independent."""
    index = evidence.shown_run
    (outcome,) = claim.runs(scenario, evidence.seed, range(index, index + 1), meter)
    if not math.isclose(outcome.value, value, rel_tol=1e-6):
        raise claim.unrepeatable()
    return claim.witness(scenario, evidence.seed, index).model_copy(update={"evidence": evidence})


def _calculation(claim: Property[Any], meter: Meter, lead: Lead[Any], deadline: float) -> Calculation:
    return claim.calculation(lead, replace(meter, deadline=deadline))


def witnesses(session: Session, search: Search, bets: Sequence[Confirmation]) -> list[Witness]:
    tasks = [
        (bet.lead.scenario, shown := bet.evidence(), bet.outcomes[shown.shown_run].value) for bet in bets
    ]
    return session.ask(_record, search.claim, *tasks)


def judge(session: Session, search: Search, calculated: Sequence[tuple[float, float]] = ()) -> Part:
    """The search's part of the result. `calculated` is as in `Findings`, from outside the search."""
    part, closest = search.statement.part, search.closest
    if search.refutation:
        return part.model_copy(update=_refuted(session, search, search.refutation))
    if session.ended_early:
        interrupted = (
            f"Interrupted after {search.coverage.scenarios:,} scenarios, none of which had refuted the "
            "claim. Run the check to its end for a verdict."
        )
        verdict, summary = ("error", str(session.fault)) if session.fault else ("inconclusive", interrupted)
        return part.model_copy(update={"verdict": verdict, "summary": summary})
    if search.statement.untestable or not (closest and closest.outcomes):
        return part.model_copy(
            update={"summary": search.statement.untestable or TOO_FEW_RUNS.format(search.statement.more)}
        )
    (witness,) = witnesses(session, search, [closest])
    why_untested = "" if search.coverage.tested else search.claim.untested(witness)
    verdict, doubt = verdict_of(search, why_untested, calculated)
    found = {"verdict": verdict, "worst": witness, "usage": closest.usage if closest.lead.tested else None}
    summary = doubt or f"{_survival(search)} In the closest case found, {passing_measurement(witness)}."
    if lead := search.worst_calculated:
        (calculation,) = session.ask(_calculation, search.claim, (lead, time() + session.seconds_left))
        found["calculation"] = calculation
        summary += (
            " In some scenarios the code matched a simple model, from which a failure probability can be "
            f"calculated. The highest probability calculated was {chance(calculation.rate)}, where the "
            f"claim allows {chance(calculation.allowed)}."
        )
    return part.model_copy(update=found | {"summary": summary})


def _refuted(session: Session, search: Search, first: Confirmation) -> dict[str, Any]:
    """Shrinking can make a gross failure look marginal, so the worst witness is kept as well."""
    bets = list(dict.fromkeys([first, search.smallest or first]))
    found = witnesses(session, search, bets)
    excesses = [betting.lower_bound(bet.bet.values) / bet.bet.mean for bet in bets]
    worst = excesses.index(max(excesses)) if found[0].description != found[-1].description else -1
    shown = {"smallest": found[-1], "worst": found[worst], "usage": bets[worst].usage}
    return {"verdict": "refuted", "summary": refutation(found[-1]), **shown}


def verdict_of(
    search: Search,
    why_untested: str = "No scenario could have violated the claim, so it was not tested.",
    calculated: Sequence[tuple[float, float]] = (),
) -> tuple[Verdict, str]:
    """Of a search that refuted nothing."""
    if not ((closest := search.closest) and closest.outcomes):
        return "inconclusive", TOO_FEW_RUNS.format(search.statement.more)
    coverage, bet = search.coverage, closest.bet
    untested = not coverage.tested and (coverage.scenarios >= _FEWEST_TO_CALL_UNTESTED or coverage.exhaustive)
    starved = starvation(
        could_refute=bool(coverage.tested) and len(bet.values) >= betting.runs_needed(bet.mean, bet.alpha),
        scenarios=math.inf if coverage.exhaustive else coverage.scenarios,
        longest_run=search.longest_run,
        claimed_steps=search.statement.ranges.get("steps", (1, 1)),
        more=search.statement.more,
    )
    exact = [(lead.calculated or 0.0, lead.allowed) for lead in search.best.values() if _is_exact(lead)]
    others = [(each.bet.values, each.bet.mean) for each in search.bets if each is not closest]
    findings = Findings(
        untested=why_untested if untested else None,
        suspect=goes_against([(bet.values, bet.mean)]) or goes_against(others) or shows_excess(closest),
        calculated=[*calculated, *exact],
        starved=_cut_short(search) or starved,
        expected_failures=coverage.expected_failures,
        more=search.statement.more,
    )
    return decide(findings)


def _cut_short(search: Search) -> str | None:
    for name, length in search.coverage.cut.items():
        if is_too_short(length, search.statement.ranges.get(name, (1, 1))):
            return (
                f"A run was stopped at {name} = {length:,}, because it had taken a tenth of the time "
                "allowed. It may be the slow runs that fail, so longer runs were not fairly tested. "
                "Give a longer --budget, or one in steps, which stops no run."
            )
    return None


def _is_exact(lead: Lead[Any]) -> bool:
    """Whether real runs bear out its calculated rate, and gave that very value.

    Some models only estimate the rate, and by luck may put a tight subject's a little too high.
    """
    values = (outcome.value for outcome in lead.outcomes)
    agrees = any(math.isclose(value, lead.calculated or 0.0, rel_tol=NEGLIGIBLE_EXCESS) for value in values)
    return lead.tested and lead.is_borne_out and agrees


def shows_excess(shown: Confirmation) -> bool:
    lead = shown.lead
    return is_far_above(shown.bet.values, shown.bet.mean, lead.averaged and lead.sampling == "tilted")


def covered(search: Search) -> Ranges:
    """The ranges really tested. A δ counts only if there were runs enough to see a failure that rare."""
    coverage = search.coverage
    ranges = dict(coverage.ranges)
    if "delta" in ranges and not search.refutation:
        low, high = ranges["delta"]
        ranges["delta"] = (min(max(low, min(coverage.finest, 1 / max(coverage.runs, 1))), high), high)
    for name in ranges.keys() & coverage.cut if not search.refutation else ():
        # The runs that got further are the quick ones, and it may be the slow ones that fail.
        low, high = ranges[name]
        ranges[name] = (min(low, coverage.cut[name]), min(high, coverage.cut[name]))
    return ranges


def _survival(search: Search) -> str:
    reached, gaps = covered(search), []
    for name, (least, most) in search.statement.ranges.items():
        low, high = reached.get(name, (least, most))
        if low > least * NEAR_END > 0 and name != "steps":
            enough = " with enough runs" * (name == "delta")
            gaps.append(f"{name} below {low:.3g}{enough} (the claim goes down to {least:.3g})")
        if high * NEAR_END < most:
            gaps.append(f"{name} above {high:,.6g} (the claim goes up to {most:,.12g})")
    unreached = f", but the search did not reach {', or '.join(gaps)}" if gaps else ""
    # A strategy with few values gives each of them many times.
    tested = f"the {search.coverage.tested:,} scenarios that really tested it"
    scenarios = "any of its few possible scenarios" if search.coverage.exhaustive else tested
    return f"The claim was not refuted in {scenarios}{unreached}."


def passing_measurement(witness: Witness) -> str:
    assert witness.evidence
    rate = witness.evidence.rate
    is_above = rate.estimate > _VISIBLY * rate.allowed
    return measurement(witness) + ". Chance can explain an excess of that size" * is_above


def measurement(witness: Witness) -> str:
    """How often a witness fails, or what its mean is, as a clause."""
    assert witness.evidence
    rate, mean = witness.evidence.rate, witness.mean
    runs = f"{rate.runs:,} fresh runs{_SAMPLING[rate.sampling]}"
    if mean:
        found = mean.at(rate.estimate, rate)
        return f"{mean.quantity} was about {found:.4g} over {runs}, where the claim allows {mean.limit:.6g}"
    if not rate.failures and rate.sampling != "plain":
        return f"none failed of {runs}, where the claim allows {chance(rate.allowed)}"
    measured = (
        f"about {chance(rate.estimate)}" if rate.estimate > 1e-3 * rate.allowed else "too small to measure"
    )
    at_most = f" (at most {chance(rate.upper)})" if rate.sampling == "plain" else ""
    return (
        f"the failure rate was {measured}{at_most} over {runs}, where the claim allows {chance(rate.allowed)}"
    )


def refutation(witness: Witness) -> str:
    assert witness.evidence
    rate, mean, event = witness.evidence.rate, witness.mean, witness.event[:1].upper() + witness.event[1:]
    least = max(rate.lower, rate.allowed)
    if not rate.allowed:
        runs = f"{rate.failures:,} of {rate.runs:,} runs"
        return f"{event}, where the claim allows no failure. This happened in {runs}."
    if mean:
        found = (
            f"{event}: it is about {mean.at(rate.estimate, rate):.4g} (at least "
            f"{mean.at(least, rate):.4g}), where the claim allows {mean.limit:.6g}"
        )
    else:
        found = (
            f"{event} with probability about {chance(rate.estimate)} (at least {chance(least)}), where "
            f"the claim allows {chance(rate.allowed)}"
        )
    return f"{found}. This was confirmed on {rate.runs:,} fresh runs{_SAMPLING[rate.sampling]}."
