"""Claims and findings about agents in plain words."""

import math
from collections.abc import Mapping
from typing import Any

from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.regret import MARGIN_SHARE
from kwikcheck.checks.wording import chance
from kwikcheck.results.agent import AgentWitness, Exponent

_THEOREM_22 = "Nouri 2011, Theorem 22"
_LIKELY = "With probability at least 1 − δ, "
# name: (words, LaTeX, source), in which {eps} and {bound} are filled in
_STATEMENTS = {
    "optimism": (
        _LIKELY + "at every step the agent's greatest Q-value in its state is at least V* − {eps}",
        r"\Pr\left(\exists t:\ \max_a Q_t(s_t, a) < V^*(s_t) - {eps}\right) \leq \delta",
        f"{_THEOREM_22}, condition 1",
    ),
    "accuracy": (
        _LIKELY + "at every step the agent's value is at most {eps} above its greedy policy's in the MDP "
        "that is true on known pairs",
        r"\Pr\left(\exists t:\ V_t(s_t) - V^{\pi_t}_{M_{K_t}}(s_t) > {eps}\right) \leq \delta",
        f"{_THEOREM_22}, condition 2",
    ),
    "surprises": (
        _LIKELY + "at most F = {bound} steps change Q or visit a pair that is not known",
        r"\Pr\left(|\{t : Q_{t+1} \neq Q_t \lor (s_t, a_t) \notin K_t\}| > F\right) \leq \delta",
        f"{_THEOREM_22}, condition 3, and Lemma 26",
    ),
    "certificates": (
        _LIKELY + "at every step each pair's estimated law is within its certificate, in L1",
        r"\Pr\left(\exists t, s, a:\ \|\hat{T}_t(s,a) - T(s,a)\|_1 > \varepsilon_t(s,a)\right) \leq \delta",
        "What the proof of Nouri 2011, Theorem 14 asks of its learner",
    ),
    "pac-mdp": (
        _LIKELY + "at most F = {bound} steps are mistakes: the agent's policy is eps or more below optimal",
        r"\Pr\left(|\{t : V^{\chi_t}(s_t) \leq V^*(s_t) - \varepsilon\}| > F\right) \leq \delta",
        "Nouri 2011, Definition 4",
    ),
}
# family: (words, LaTeX, source)
_REGRETS = {
    "episodic": (
        "the sum over episodes of V* less the value of the episode's policy",
        r"\sum_k \left(V^* - V^{\pi_k}\right)",
        "Osband and Van Roy 2014",
    ),
    "average": (
        "steps times the optimal gain, less the rewards received,",
        r"T\rho^* - \sum_t r_t",
        "Jaksch, Ortner and Auer 2010",
    ),
}
_FAILURES = {
    "optimism": "optimism is lost",
    "accuracy": "the agent overrates its own policy",
    "certificates": "a certificate is wrong",
    "surprises": "surprises pass F = {bound:.6g}",
    "pac-mdp": "mistakes pass F = {bound:.6g}",
    "regret": "regret passes F = {bound:.6g}",
}
_NEVER_EXPOSED = {
    "optimism": "The agent's value never fell below V_max in a state where V* is above eps",
    "accuracy": "No pair ever became known",
    "certificates": "No certificate ever beat a blind guess",
}

TOO_LITTLE = "Too few runs were made for this claim to have been refuted. Check it with a larger --budget."
UNSCORABLE = (
    "The agent draws random numbers and has no policy(state), so its actions do not show its mistakes: "
    "a good policy may take a bad action. Add policy(state), which returns the chance of each action."
)


def statement(claim: AgentClaim) -> dict[str, Any]:
    words, latex, source = _regret_statement(claim) if claim.claim == "regret" else _STATEMENTS[claim.claim]
    slack = claim.settings.get("slack", (1,))[-1]
    eps, eps_latex = ("eps", r"\varepsilon") if slack == 1 else (f"{slack:g}·eps", rf"{slack:g}\varepsilon")
    latex = latex.replace("{eps}", eps_latex)
    if claim.bound and len(bound := claim.formula().latex()) < 400:
        latex += rf",\quad F = O\left({bound}\right)" if claim.big_o else rf",\quad F = {bound}"
    world = claim.settings.get("world")
    where = (
        f"the world {getattr(world, 'name', world)}" if world else "every finite MDP with rewards in [0, 1]"
    )
    if claim.prior:
        where = f"a world drawn from {claim.prior.name}"
    words = words.replace("{eps}", eps).replace("{bound}", str(claim.bound)[:200])
    return {"statement": f"{words}, in {where} ({claim.family}).", "formula": latex, "source": source}


def _regret_statement(claim: AgentClaim) -> tuple[str, str, str]:
    words, latex, source = _REGRETS[claim.family]
    if claim.over != "run":
        return (
            f"In expectation, {words} is at most F = {{bound}}",
            rf"\mathbb{{E}}\left[{latex}\right] \leq F",
            source,
        )
    if claim.family == "episodic":
        source += (
            f"; this test allows {1 + MARGIN_SHARE:g}·δ, since gaps must pass F by a margin that can fail"
        )
    return f"{_LIKELY}{words} is at most F = {{bound}}", rf"\Pr\left({latex} > F\right) \leq \delta", source


def refutation(claim: AgentClaim, witness: AgentWitness) -> str:
    rate, told = witness.evidence.rate, witness.spec
    steps = f"{witness.stop:,} step{'s' * (witness.stop != 1)}"
    world = f"{told['n_states']}-state, {told['n_actions']}-action" if witness.world else "continuous"
    if witness.regret_scale:
        found = f"mean regret over {steps} is {_mean_regret(witness)}, above F = {witness.bound:.6g}"
    else:
        found = (
            f"{_FAILURES[claim.claim].format(bound=witness.bound)} within {steps} with chance about "
            f"{chance(rate.estimate)} (at least {chance(max(rate.lower, rate.allowed))}), "
            f"where {chance(rate.allowed)} is allowed"
        )
    where = f"Over the prior's {world} worlds" if claim.prior else f"In one {world} world"
    return f"{where}, {found}. Confirmed on {rate.runs:,} fresh runs."


def _mean_regret(witness: AgentWitness) -> str:
    """The bet's values are regret plus a constant, over a scale. The allowed value stands for F."""
    rate, scale = witness.evidence.rate, float(witness.regret_scale or 0)
    estimate, lower = (
        float(witness.bound or 0) + scale * (x - rate.allowed) for x in (rate.estimate, rate.lower)
    )
    return f"about {round(estimate, 6):.4g} (at least {round(lower, 6):.4g})"


def measurement(witness: AgentWitness, usage: float) -> str:
    rate = witness.evidence.rate
    runs = f"{rate.runs:,} fresh runs"
    if witness.regret_scale:
        return f"mean regret over {runs} was {_mean_regret(witness)}, against F = {witness.bound:.6g}"
    room = "F" if witness.bound is not None else "the room that the claim leaves"
    return (
        f"the agent used about {max(usage, 0):.0%} of {room}, and the failure rate over {runs} was about "
        f"{chance(rate.estimate)} (at most {chance(rate.upper)}), where {chance(rate.allowed)} is allowed"
    )


def untested(claim: AgentClaim, closest: AgentWitness, longest: int) -> str:
    """Why no scenario could have failed, and what would decide it."""
    runs = f"in runs of up to {longest:,} steps"
    longer = "Allow longer runs (a larger --budget, or --set steps=...)"
    if claim.bound is None:
        return (
            f"{_NEVER_EXPOSED[claim.claim]}, {runs}, so the claim could not fail. "
            f"{longer}, or settings under which the agent learns sooner."
        )
    if closest.bound == math.inf:
        return f"The bound {claim.bound} was negative, infinite or undefined, so it claimed nothing."
    if closest.world is None:
        runs += f", where a mistake must exceed eps by the grid's error of {2 * closest.value_error:.3g}"
    return (
        f"Not even the worst agent could have passed the bound {runs}. In the closest scenario F was "
        f"{closest.bound:.4g}. {longer}, choose settings under which F is smaller, or check a condition "
        "that its proof rests on (--claim optimism or certificates)."
    )


def growth(exponents: list[Exponent]) -> str:
    fits = [
        f"in {fit.variable} {fit.fitted:.2f} ({fit.lower:.2f} to {fit.upper:.2f}), claimed {fit.claimed:.2f}"
        for fit in exponents
    ]
    found = f"Fitted exponents: {'; '.join(fits)}." if fits else "No exponent could be fitted."
    return f"A big-O claim has no value that a run could pass; give its constant to test it. {found}"


def not_tested(claim: AgentClaim, covered: Mapping[str, tuple[float, float]]) -> list[str]:
    notes = ["This agent is a heuristic: nobody promised the claim that was checked."] * claim.heuristic
    if "steps" in covered:
        notes.append(f"Runs of more than {int(covered['steps'][1]):,} steps.")
    given = claim.prior or "world" in claim.settings
    others = "other worlds" if given else "worlds of shapes that the search does not draw"
    notes += [
        f"Settings outside the ranges covered, and {others}.",
        "Failures too rare to show in the runs made.",
    ]
    if claim.claim == "pac-mdp":
        notes.append("Mistakes that add up over several steps, each of which loses less than eps.")
    return notes
