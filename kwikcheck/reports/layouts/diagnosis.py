"""Why a claim fails: the findings, and a table of every variation that was tried."""

from kwikcheck.reports.document import Bullets, Cell, Detail, Paragraph, Section, Table
from kwikcheck.results.diagnosis import Diagnosis, Trial, Variation
from kwikcheck.words import chance, number

_IN_TERMINAL = 4
_METHOD = (
    "The witness was run again with one thing changed at a time. These are short measurements "
    "of that one witness: where it held, another scenario may still fail. The verdict does not rest on them."
)
_CAPTION = (
    "The share used is {amount} divided by {limit}, taken at the quantile that is exceeded as often as "
    "the claim allows. A share above 1 is a failure. It is a rough estimate where the runs are few. A "
    "calculation comes from a model of the code under test, which may pick a worse truth or step than "
    "the witness has."
)
_OTHER = "It also fails under a weaker version of the claim, so the explanation is of that simpler witness."
_OUTCOMES = {"untested": "could not have failed", "error": "the code broke"}


def why_it_fails(diagnosis: Diagnosis) -> Section:
    texts = [finding.text for finding in diagnosis.findings]
    rows = [_row(variation, trial) for variation in diagnosis.variations for trial in variation.trials]
    columns = ["change", "outcome", "runs", "failure rate", "share used", diagnosis.limit]
    table = Table(columns, rows, _CAPTION.format(amount=diagnosis.amount, limit=diagnosis.limit))
    other = Paragraph(f"{_OTHER} {diagnosis.scenario}") if diagnosis.scenario else None
    return Section(
        "Why it fails", [Detail([Paragraph(_METHOD)]), other, Bullets(texts, _IN_TERMINAL), Detail([table])]
    )


def _row(variation: Variation, trial: Trial) -> list[Cell]:
    own = " (the witness)" * (trial.value == variation.witness_value)
    change = variation.change or f"{variation.name} = {number(trial.value or 0)}{own}"
    outcome = _OUTCOMES.get(trial.outcome, trial.outcome) + ", by calculation" * trial.is_calculated
    rate = "" if trial.rate is None else f"{chance(trial.rate)} ({chance(trial.allowed or 0)} allowed)"
    figures = ["" if each is None else number(each, 3) for each in (trial.usage, trial.limit)]
    return [change, outcome, f"{trial.runs:,}", rate, *figures]
