"""What a log's result says in words."""

from kwikcheck.checks.engine.verdict import Findings, decide
from kwikcheck.checks.log.trial import Trial
from kwikcheck.contracts import Scope
from kwikcheck.logs.rows import Log
from kwikcheck.results.base import Verdict

_MISS = {
    "error": ("the distance from the truth is above the stated ε", r"\mathrm{error}_t > \epsilon_t"),
    "coverage": (
        "the noisy observation is farther than the stated ε from the estimate",
        r"|\hat{y}_t - y_t| > \epsilon_t",
    ),
}


def claim(log: Log, scope: Scope, delta: float | None) -> str:
    when = (
        "At each fixed step, the probability that"
        if scope == "step"
        else "The probability that, at one or more steps of a run,"
    )
    sentence = (
        f"{when} {_MISS[log.measured][0]} is at most {'the logged δ' if delta is None else f'{delta:g}'}."
    )
    return (
        sentence
        if log.measured == "error"
        else (
            "This claim is about covering the observations, and not about the accuracy of the estimate. "
            f"{sentence}"
        )
    )


def formula(log: Log, scope: Scope) -> str:
    miss = _MISS[log.measured][1]
    if scope == "step":
        return rf"\forall t:\ \Pr\left({miss}\right) \leq \delta_t"
    return rf"\Pr\left(\exists t:\ {miss}\right) \leq \delta"


def scored(log: Log, trial: Trial, scope: Scope) -> str:
    steps = trial.worst.steps
    if scope == "run":
        return "whole runs"
    if len(steps) == log.n_steps > 1:
        return f"all {log.n_steps:,} steps taken together"
    first = log.label("step", steps[0])
    if len(steps) == 1:
        return f"step {first}"
    if isinstance(steps, range):
        return f"steps {first} to {log.label('step', steps[-1])}"
    return f"{len(steps):,} steps (such as step {first}) that were chosen by looking at half of the runs"


def judged(log: Log, trial: Trial, scope: Scope) -> tuple[Verdict, str]:
    """The verdict and its summary."""
    needed = trial.runs_needed
    verdict, doubt = decide(
        Findings(
            refuted=trial.finding == "refuted",
            suspect=trial.finding == "suspect",
            untested=_obstacle(trial),
            more=f"about {needed:,} runs" if needed else "more runs",
        )
    )
    measured = _measured(trial, scope, scored(log, trial, scope))
    summary = f"{measured} {doubt}" if trial.finding == "suspect" else doubt or measured
    if copies := log.n_runs - trial.n_runs:
        summary = (
            f"{copies:,} of the {_runs(log.n_runs)} are copies of other runs and are left out. {summary}"
        )
    return verdict, summary


def _measured(trial: Trial, scope: Scope, where: str) -> str:
    rate = trial.rate
    if scope == "run":
        seen = f"{rate.failures:,} of {_runs(rate.runs)} had an error above ε"
    else:
        seen = (
            f"at {where} the error is above ε in {_percent(rate.estimate)} of cases over {_runs(rate.runs)}"
        )
    seen += f", where the claim allows {_percent(rate.allowed)}"
    confidence = f"{100 * rate.confidence:.10g}% confidence"
    match trial.finding:
        case "refuted" if rate.estimate <= rate.allowed:
            return (
                f"The log refutes the claim: {seen} on average, but the failures are concentrated in the "
                "rows whose δ is small."
            )
        case "refuted":
            return (
                f"The log refutes the claim: {seen}. The true failure rate is at least "
                f"{_percent(rate.lower)}, with {confidence}."
            )
        case "survived":
            worst = "" if scope == "run" else " No other step has more failures."
            rate_of = "The rate of failures that get logged" if trial.is_ragged else "The true failure rate"
            return (
                f"The log does not refute the claim: {seen}.{worst} "
                f"{rate_of} is at most {_percent(rate.upper)}, with {confidence}."
            )
    return f"In the log, {seen}."


def _obstacle(trial: Trial) -> str | None:
    """Why this log is no fair test of the claim, and what would make it one."""
    match trial.finding:
        case "too few runs":
            return (
                f"The log has {_runs(trial.n_runs)}, too few to test the claim. It takes "
                f"{trial.runs_needed:,} independent runs to see failures as rare as δ = "
                f"{trial.typical_delta:.3g} and to refute a learner that fails too often. Log at least "
                "that many."
            )
        case "copies":
            needed = f" of the {trial.runs_needed:,} that are needed" if trial.runs_needed else ""
            return (
                f"That leaves {_runs(trial.n_runs)}{needed}, so the claim is undecided. Runs that shared "
                "a seed count as one, so give each run its own seed. If the seeds do differ and the runs "
                "are equal by chance, pass --independent."
            )
        case "rounding":
            return (
                "The logged errors are above ε too often, but the rounding of the numbers could explain "
                "that. Write them with more digits, or pass --exact if they are not rounded."
            )
        case "suspect where logged":
            return (
                "At some steps the error is above ε too often, but many runs lack those steps, so the "
                "runs that have them may be a biased sample. Log the same steps in every run, numbered "
                "within the run."
            )
        case "nothing stated":
            return (
                "This log could not have refuted the claim: too few runs state a finite ε at the same "
                "steps. Log more runs, or longer ones, with the steps numbered within each run, and with "
                "enough digits to show an error of the size of ε."
            )
    return None


def last_digits(log: Log) -> str:
    count = int(log.miss.sum() - log.clear.sum())
    return (
        f" This does not count {count:,} errors that exceed ε only in the last digit written, and by less "
        "than 1%."
    )


def not_tested(log: Log, trial: Trial) -> list[str]:
    notes = [
        "Worlds and inputs other than the logged ones. Checking a log involves no search.",
        "Whether the runs are independent, and whether any run, step or δ was selected after seeing its "
        "outcome. The test assumes independence and no such selection.",
    ]
    if log.measured == "coverage":
        notes.append("The distance between the estimate and the true mean, which the log does not hold.")
    if lacking := log.n_runs * log.n_steps - len(log.run):
        notes.append(
            f"{lacking:,} steps that some runs have and others lack. A missing step is not counted as a "
            "failure."
        )
    if doubtful := int(log.miss.sum() - log.sure.sum()):
        notes.append(
            f"{doubtful:,} errors above ε that rounding could explain. They are not counted as evidence "
            "against the claim."
        )
    if trial.finding == "survived" and (smallest := trial.delta.min()) * trial.n_runs < 1 - 1e-6:
        notes.append(
            f"Failures as rare as the smallest δ, {smallest:.3g}, which these runs are too few to see."
        )
    return notes


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
