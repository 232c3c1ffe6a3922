"""The links of Theorem 1's proof, on whole runs of PSRL that are long enough for them to fail."""

from typing import Any

from kwikcheck.agents.posterior.agents import PosteriorSampling
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.checks.posterior.api import check_psrl
from kwikcheck.function_classes.model import Episode

PAPER = Paper("osband", "Osband and Van Roy 2014")


class _Overconfident(PosteriorSampling):
    def update(self, episode: Episode) -> None:
        for _ in range(10):
            super().update(episode)


class _NeverLearns(PosteriorSampling):
    def update(self, episode: Episode) -> None:
        """It keeps to its prior."""


def _on_runs(trial: Trial, link: str, system: str, formula: str | None = None, **options: Any) -> Finding:
    formulas = {link: formula} if formula else None
    result = check_psrl(
        system, links=[link], formulas=formulas, seed=trial.seed, alpha=trial.alpha, **options
    )
    assert result.verdict != "error"  # faults are raised
    evidence = " ".join(f"{one.title}: {one.evidence}" for one in result.links)
    return Finding(result.verdict, "simulation", evidence)


@PAPER.states(
    "psrl-coverage",
    "Proposition 5, as Theorem 1 uses it",
    "On PSRL's own data, sets of radius β* about the fit of a generalised linear class hold the truth.",
    "proof step",
    twin=Twin("a hundredth of β*", radius="osband.beta/100"),
)
def _coverage(trial: Trial, radius: str = "osband.beta") -> Finding:
    return _on_runs(trial, "coverage", "glm", radius, runs=60, episodes=50)


@PAPER.states(
    "psrl-width-count",
    "Lemma 1, as Theorem 1 uses it",
    "PSRL meets a width above ε at most (4β/ε² + τ)·dim_E times.",
    "proof step",
    twin=Twin("a tenth of the bound", bound="osband.width-count/10"),
)
def _width_count(trial: Trial, bound: str = "osband.width-count") -> Finding:
    return _on_runs(trial, "width-count", "finite", bound, runs=5, episodes=400)


@PAPER.states(
    "psrl-width-sum",
    "Proposition 6, with the class's diameter",
    "The widths that PSRL meets sum to at most 1 + τ·diameter·d_E + 4√(β·d_E·T).",
    "correction",
    twin=Twin("a fiftieth of the bound", bound="osband.width-sum-corrected/50"),
)
def _width_sum(trial: Trial, bound: str = "osband.width-sum-corrected") -> Finding:
    return _on_runs(trial, "width-sum", "finite", bound, runs=3, episodes=1000)


@PAPER.states(
    "linear-quadratic-lipschitz",
    "proof of Corollary 2",
    "On a linear-quadratic system the future value is Lipschitz, with K = 2·C·λ₁.",
    "proof step",
    twin=Twin("no factor λ₁", constant="2*mean_bound"),
)
def _lipschitz(trial: Trial, constant: str = "2*lam_1*mean_bound") -> Finding:
    return _on_runs(trial, "lipschitz", "linear-quadratic", constant, runs=60, episodes=10)


@PAPER.states(
    "posterior-sampling",
    "poster, proof sketch",
    "Given the history, the sampled MDP has the same law as the true one.",
    "proof step",
    twin=Twin("a sampler that counts each episode ten times", agent=_Overconfident),
)
def _posterior_sampling(trial: Trial, agent: Any = "psrl") -> Finding:
    return _on_runs(trial, "sampling-identity", "tabular", agent=agent, runs=150, episodes=16)


@PAPER.states(
    "theorem-1",
    "Theorem 1",
    "The expected regret of PSRL is at most C_R + C_P + D(R) + E[K*]·(1 + 1/(T − 1))·D(P).",
    twin=Twin("an agent that never learns", agent=_NeverLearns),
)
def _theorem(trial: Trial, agent: Any = "psrl") -> Finding:
    """With known transitions and little noise the bound is not vacuous."""
    settings = {
        "n_states": 2,
        "n_actions": 4,
        "n_rewards": 4,
        "n_transitions": 1,
        "noise_sd": 0.002,
        "horizon": 50,
    }
    return _on_runs(trial, "regret", "finite", agent=agent, settings=settings, runs=45, episodes=100)
