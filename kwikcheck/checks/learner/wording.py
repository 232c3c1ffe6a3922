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
        "total variation between the estimated and true distributions",
        r"\frac{1}{2}\|\hat{T}_t - T_t\|_1",
    ),
    "l2": ("Euclidean distance between estimate and truth", r"\|\hat{\mu}_t - \mu_t\|_2"),
    "l2-squared": ("squared Euclidean distance between estimate and truth", r"\|\hat{\mu}_t - \mu_t\|_2^2"),
    "linf": (
        "largest difference in a coordinate between estimate and truth",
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
    limit = "is at most eps, unless the learner abstains" if kwik else "is at most ε_t"
    miss = symbol + (r" > \varepsilon" if kwik else r" > \varepsilon_t")
    if claim.scope == "step":
        sentence = f"At each fixed step, with probability at least 1 − δ, the {words} {limit}"
        formula, source = (
            rf"\forall t:\ \Pr\left({miss}\right) \leq \delta",
            f"Nouri 2011, Definition {7 if kwik else 10}",
        )
    else:
        sentence = f"With probability at least 1 − δ, at all steps of a run at once, the {words} {limit}"
        formula, source = (
            rf"\Pr\left(\exists t:\ {miss}\right) \leq \delta",
            "Li 2009, the KWIK protocol's whole-run reading",
        )
    return Part(
        name="accuracy",
        title="Accuracy",
        claim=f"{sentence}, {_where(problem)}.",
        formula=formula,
        source=source,
    )


def bound_claim(problem: Problem) -> Part:
    text = str(problem.claim.bound)
    counted = "abstentions" if problem.claim.protocol == "kwik" else "steps with ε_t ≥ eps"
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
        source="Nouri 2011, Eq. 3.11, which says surely; this test allows a failure chance of δ",
    )


def _where(problem: Problem) -> str:
    noise = {"bounded": " with each coordinate's noise within ±noise_bound", "none": " without noise"}
    kind = noise.get(problem.claim.settings.get("noise", ""), "")
    return f"in every world of the family {problem.family_name}{kind} and for {_INPUTS[problem.claim.inputs]}"


def not_tested(problem: Problem) -> list[str]:
    claim = problem.claim
    notes = ["This learner is a heuristic: nobody promised the claim that was checked."] * claim.heuristic
    notes.append(
        "Settings outside the ranges covered, and the worlds and inputs that the search did not come to."
    )
    if isinstance(claim.family, str):
        notes.append("Rare failures that come from the learner's own random numbers, which are not tilted.")
    else:
        notes.append("Failures too rare to show in the runs made: a simulator's noise cannot be tilted.")
    if claim.scope == "step":
        notes.append("Whether all steps of a run are accurate at once (--scope run).")
    if claim.inputs == "fixed":
        notes.append("Inputs chosen from earlier samples, as an agent's are (--inputs adaptive).")
    if claim.bound is None:
        notes.append(
            "B, the number of steps with ε ≥ eps: --measure-bound measures it, and --bound tests a formula."
        )
    else:
        notes.append(
            "The bound at any eps and settings that put it above the steps run. A wrong power of eps may "
            "show only in longer runs, such as --set steps=1..100000."
        )
    return notes
