"""The links of Theorem 1's proof, on whole runs of PSRL that are long enough for them to fail."""

from typing import Any

from kwikcheck.audit.statement import Finding, Paper, Trial
from kwikcheck.checks.posterior.api import check_psrl

PAPER = Paper("osband", "Osband and Van Roy 2014")


def _on_runs(trial: Trial, link: str, system: str, **options: Any) -> Finding:
    result = check_psrl(system, links=[link], seed=trial.seed, alpha=trial.alpha, **options)
    assert result.verdict != "error"  # faults are raised
    evidence = " ".join(f"{one.title}: {one.evidence}" for one in result.links)
    return Finding(result.verdict, "simulation", evidence)


@PAPER.states(
    "psrl-coverage",
    "Proposition 5, as Theorem 1 uses it",
    "On PSRL's own data, sets of radius β* about the fit of a generalised linear class hold the truth.",
    "proof step",
)
def _coverage(trial: Trial) -> Finding:
    return _on_runs(trial, "coverage", "glm", formulas={"coverage": "osband.beta"}, runs=60, episodes=50)


@PAPER.states(
    "psrl-width-count",
    "Lemma 1, as Theorem 1 uses it",
    "PSRL meets a width above ε at most (4β/ε² + τ)·dim_E times.",
    "proof step",
)
def _width_count(trial: Trial) -> Finding:
    return _on_runs(trial, "width-count", "finite", runs=8, episodes=400)


@PAPER.states(
    "psrl-width-sum",
    "Proposition 6, with the class's diameter",
    "The widths that PSRL meets sum to at most 1 + τ·diameter·d_E + 4√(β·d_E·T).",
    "correction",
)
def _width_sum(trial: Trial) -> Finding:
    return _on_runs(trial, "width-sum", "finite", runs=5, episodes=1000)


@PAPER.states(
    "linear-quadratic-lipschitz",
    "proof of Corollary 2",
    "On a linear-quadratic system the future value is Lipschitz, with K = 2·C·λ₁.",
    "proof step",
)
def _lipschitz(trial: Trial) -> Finding:
    return _on_runs(trial, "lipschitz", "linear-quadratic", runs=60, episodes=10)


@PAPER.states(
    "posterior-sampling",
    "poster, proof sketch",
    "Given the history, the sampled MDP has the same law as the true one.",
    "proof step",
)
def _posterior_sampling(trial: Trial) -> Finding:
    return _on_runs(trial, "sampling-identity", "tabular", runs=150, episodes=16)


@PAPER.states(
    "theorem-1",
    "Theorem 1",
    "The expected regret of PSRL is at most C_R + C_P + D(R) + E[K*]·(1 + 1/(T − 1))·D(P).",
)
def _theorem(trial: Trial) -> Finding:
    """With known transitions and little noise the bound is not vacuous."""
    settings = {
        "n_states": 2,
        "n_actions": 4,
        "n_rewards": 4,
        "n_transitions": 1,
        "noise_sd": 0.002,
        "horizon": 50,
    }
    return _on_runs(trial, "regret", "finite", settings=settings, runs=60, episodes=150)
