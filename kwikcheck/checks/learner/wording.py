"""A learner's claims in plain words."""

from kwikcheck.bounds.reading import is_entry_name, is_order, parse_bound
from kwikcheck.checks.learner.claim import Problem
from kwikcheck.results.check import Part

_METRICS = {
    "l1": (
        "L1 distance (∫|p − q|, from 0 to 2) between the estimated and true distributions",
        r"\|\hat{T}_t - T_t\|_1",
    ),
    "tv": (
        "total variation distance between the estimated and true distributions",
        r"\frac{1}{2}\|\hat{T}_t - T_t\|_1",
    ),
    "l2": ("Euclidean distance between the estimate and the truth", r"\|\hat{\mu}_t - \mu_t\|_2"),
    "l2-squared": (
        "squared Euclidean distance between the estimate and the truth",
        r"\|\hat{\mu}_t - \mu_t\|_2^2",
    ),
    "linf": (
        "largest difference in a coordinate between the estimate and the truth",
        r"\|\hat{\mu}_t - \mu_t\|_\infty",
    ),
}
_INPUTS = {
    "adaptive": "inputs that may depend on earlier answers and samples",
    "fixed": "inputs fixed in advance",
}


def accuracy_claim(problem: Problem) -> Part:
    claim, kwik = problem.claim, problem.claim.protocol == "kwik"
    words, symbol = _METRICS[str(claim.metric)]
    limit = (
        "is at most eps, unless the learner abstains"
        if kwik
        else "is at most the confidence radius ε_t that the learner states"
    )
    miss = symbol + (r" > \varepsilon" if kwik else r" > \varepsilon_t")
    if claim.scope == "step":
        sentence = f"At each fixed step, with probability at least 1 − δ, the {words} {limit}"
        formula = rf"\forall t:\ \Pr\left({miss}\right) \leq \delta"
        source = f"Nouri 2011, Definition {7 if kwik else 10}"
    else:
        sentence = f"With probability at least 1 − δ, at all steps of a run at once, the {words} {limit}"
        formula = rf"\Pr\left(\exists t:\ {miss}\right) \leq \delta"
        source = "Li 2009, the KWIK protocol, read as a claim about a whole run"
    return Part(
        name="accuracy",
        title="Accuracy",
        claim=f"{sentence}, {_where(problem)}.",
        formula=formula,
        source=source,
    )


def bound_claim(problem: Problem) -> Part:
    text = str(problem.claim.bound)
    counted = (
        "abstentions"
        if problem.claim.protocol == "kwik"
        else "steps at which the learner's confidence radius ε_t is eps or more"
    )
    latex = "" if is_entry_name(text) else parse_bound(text).latex()
    latex = rf"O\left({latex}\right)" if latex and is_order(text) else latex
    shown = text if len(text) < 200 else text[:200] + "…"
    return Part(
        name="bound",
        title="Mistake bound",
        claim=f"For every eps, with probability at least 1 − δ, there are at most B {counted}, "
        f"{_where(problem)}. Here B = {shown}.",
        formula=r"\Pr\left(|\{t : \varepsilon_t \geq \varepsilon\}| > B\right) \leq \delta"
        + (rf",\quad B = {latex}" if 0 < len(latex) < 400 else ""),
        source="Nouri 2011, Eq. 3.11, which claims this for every run; this test allows a failure "
        "probability of δ",
    )


def _where(problem: Problem) -> str:
    noise = {"bounded": " with each coordinate's noise within ±noise_bound", "none": " without noise"}
    kind = noise.get(problem.claim.settings.get("noise", ""), "")
    return f"in every world of the family {problem.family_name}{kind} and for {_INPUTS[problem.claim.inputs]}"


def not_tested(problem: Problem) -> list[str]:
    claim = problem.claim
    notes = [
        "This learner is a heuristic, so nobody has claimed that it has the guarantee that was checked."
    ] * claim.heuristic
    notes.append(
        "Settings outside the ranges covered, and any worlds and input sequences that the search did not try."
    )
    if isinstance(claim.family, str):
        notes.append(
            "Rare failures caused by the learner's own random numbers. Importance sampling is applied "
            "only to the world's noise."
        )
    else:
        notes.append(
            "Failures too rare to show in the runs made. Importance sampling cannot be applied to the "
            "noise of your own simulator."
        )
    if claim.scope == "step":
        notes.append(
            "Whether the answers at all steps of a run are accurate at once. To test that, use --scope run."
        )
    if claim.inputs == "fixed":
        notes.append(
            "Inputs that depend on earlier samples, as an agent's inputs do. To test those, use --inputs "
            "adaptive."
        )
    if claim.bound is None:
        notes.append(
            "The mistake bound B, which is the number of steps at which the radius ε is eps or more. Use "
            "--measure-bound to measure it, or --bound to test a formula for it."
        )
    else:
        notes.append(
            "The mistake bound wherever it is larger than the number of steps that were run. A wrong "
            "power of eps may show only in longer runs, which you can ask for with --set steps=1..100000."
        )
    return notes
