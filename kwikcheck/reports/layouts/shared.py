"""Blocks that every kind of check has: a rate, its evidence, a failure, the limits and the effort."""

from collections.abc import Sequence
from math import log
from typing import TypeVar

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Cell,
    Code,
    Detail,
    Facts,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.words import assignments, chance, count, number, span, value
from kwikcheck.results.agent import AgentResult, AgentWitness
from kwikcheck.results.base import Verdict
from kwikcheck.results.check import (
    CheckResult,
    Evidence,
    Failure,
    Rate,
    Reading,
    SubjectRecord,
    Witness,
)

Case = TypeVar("Case", Witness, AgentWitness)
HEURISTIC = Paragraph("This is a heuristic: nobody promised that the claim holds.")


def title(subject: SubjectRecord) -> str:
    return f"{subject.name} ({assignments(subject.params)})" if subject.params else subject.name


def titled_witnesses(verdict: Verdict, smallest: Case | None, worst: Case | None) -> list[tuple[str, Case]]:
    if smallest and worst and smallest != worst:
        return [("Smallest witness", smallest), ("Worst witness", worst)]
    only = smallest or worst
    return [("Witness" if verdict == "refuted" else "Hardest scenario found", only)] if only else []


def rate_rows(rate: Rate) -> list[tuple[str, str]]:
    interval = f"{chance(rate.lower)} to {chance(rate.upper)}"
    runs = f"{rate.failures:,} of {count(rate.runs, 'run')} failed"
    return [
        ("failure rate", f"{chance(rate.estimate)} ({interval}), where {chance(rate.allowed)} is allowed"),
        ("runs", f"{runs} under tilted noise, which the rate corrects for" if rate.tilted else runs),
        confidence_row(rate),
    ]


def confidence_row(rate: Rate) -> tuple[str, str]:
    return "confidence", f"{chance(rate.confidence)} for each end of the interval"


def wealth_row(log_wealth: float, alpha: float) -> tuple[str, str]:
    return (
        "evidence",
        f"log10 of the e-value is {log_wealth / log(10):.1f}; refuting takes {-log(alpha, 10):.1f}",
    )


def evidence_rows(evidence: Evidence) -> list[tuple[str, str]]:
    return [*rate_rows(evidence.rate), wealth_row(evidence.log_wealth, evidence.alpha)]


def readings(weaker: Sequence[Reading]) -> Section:
    rows: list[list[Cell]] = [[each.scope, each.inputs, Badge(each.verdict), each.summary] for each in weaker]
    return Section("Weaker readings", [Table(["scope", "inputs", "verdict", "finding"], rows)])


def meaning(verdict: Verdict, alpha: float) -> Detail:
    """For a reader who has never used kwikcheck."""
    text = {
        "refuted": "The claim failed too often for chance to explain, allowing for how the case was found. "
        f"A true claim gets this verdict with chance at most {number(alpha)}.",
        "not_refuted": "The claim was tested and not broken. That is evidence, not proof: "
        "it may fail in a case that was not tried.",
        "inconclusive": "This check could not decide the claim. It is neither a pass nor a refutation.",
        "error": "The code under test did not keep to its contract, so the claim was not judged.",
    }[verdict]
    return Detail([Paragraph(text, "What the verdict means.")])


def failure(error: Failure | None, summary: str) -> Section | None:
    if error is None:
        return None
    rows = [] if error.step is None else [("step", f"{error.step:,}")]
    rows += [("where", f"{error.file}, line {error.line}")] if error.file else []
    output: Blocks = [Paragraph("The last that it printed:"), Code(error.output)] if error.output else []
    cause = None if error.cause in summary else Paragraph(error.cause)
    return Section("What went wrong", [cause, Facts(rows), Code(error.code or ""), *output])


def coverage(result: CheckResult | AgentResult) -> Blocks:
    """The terminal shows these only where they limit the verdict."""
    claimed = result.claim.settings if result.claim else {}
    rows = [
        [name, _setting(claimed.get(name, "")), _setting(result.covered.get(name, ""))]
        for name in claimed | result.covered
    ]
    sections = [
        Section("Ranges", [Table(["setting", "claimed", "covered"], rows if result.covered else [])]),
        Section("Not tested", [Bullets(result.not_tested)]),
    ]
    return sections if result.verdict in ("not_refuted", "inconclusive") else [Detail(sections)]


def _setting(setting: object) -> str:
    return span(*setting) if isinstance(setting, list | tuple) else value(setting)


def rerun(result: CheckResult | AgentResult) -> Section:
    effort = result.effort
    work = ", ".join(map(count, (effort.scenarios, effort.runs, effort.steps), ("scenario", "run", "step")))
    stopped = ", then interrupted" if effort.interrupted else ""
    replay: Blocks = [
        Paragraph("To replay the witness from the result file, as written by --json:"),
        Code("kwikcheck replay RESULT.json"),
    ]
    facts = [
        ("effort", f"{work}; {effort.seconds:.1f} s{stopped}"),
        ("budget", effort.budget),
        ("seed", str(result.seed)),
        ("α", number(result.alpha)),
    ]
    return Section(
        "Run it again",
        [
            Code(result.command),
            Facts(facts, in_brief=1),
            Detail(replay if result.verdict == "refuted" else []),
        ],
    )
