"""The regret of posterior sampling, and the proof sketched on the poster."""

import numpy as np

from kwikcheck.audit.instances import catalogued, random_laws, random_mdp, scaled
from kwikcheck.audit.methods import SEEDS, calculated, inequality, same_order, untestable
from kwikcheck.audit.statement import Finding, Paper, Trial, Twin
from kwikcheck.planning.exact import backward_induction

PAPER = Paper("osband", "Osband and Van Roy 2014")
_UNITS = dict.fromkeys(
    (
        "mean_bound_r",
        "mean_bound_p",
        "noise_sd_r",
        "noise_sd_p",
        "value_lipschitz",
        "norm_bound",
        "feature_bound",
    ),
    1,
)
_SIZES = _UNITS | {"horizon": 10, "steps": 10**4, "dim": 2}
_LINEAR = {"eluder_dim_r": "osband.eluder-linear", "eluder_dim_p": "osband.eluder-linear"}
_COVERS = {"log_covering_r": "covering.linear", "log_covering_p": "covering.linear"}


@PAPER.states("lower-bound", "poster, abstract", "Every agent has regret Ω(√(SAT)) on some MDP.")
def _lower_bound(trial: Trial) -> Finding:
    return untestable("It is a lower bound over all agents with no constant; no run of one can break it.")


@PAPER.states(
    "corollary-1",
    "Corollary 1; the poster's main result",
    "The expected regret of PSRL is Õ(σ_R·√(d_K·d_E·T) + E[K*]·σ_P·√(d_K·d_E·T)).",
    twin=Twin("no factor E[K*]", times="1/value_lipschitz"),
)
def _corollary_1(trial: Trial, times: str = "1") -> Finding:
    explicit, claimed = (
        catalogued("osband.regret", **_LINEAR, **_COVERS),
        catalogued("osband.corollary-1", **_LINEAR),
    )
    scales = ("steps", "noise_sd_r", "noise_sd_p", "value_lipschitz")
    return same_order(
        "Theorem 1 for linear classes",
        explicit,
        scaled(claimed, times),
        scales,
        kolmogorov_dim_r=2,
        kolmogorov_dim_p=4,
        **_SIZES,
    )


@PAPER.states(
    "corollary-2",
    "Corollary 2; the poster's corollary",
    "On a linear-quadratic system in d dimensions, that is Õ(σ·C·λ₁·d²·√T).",
    twin=Twin("d in place of d²", times="1/dim"),
)
def _corollary_2(trial: Trial, times: str = "1") -> Finding:
    quadratic = {"eluder_dim_r": "osband.eluder-quadratic", "log_covering_r": "covering.quadratic"}
    explicit = catalogued("osband.regret", **_LINEAR | _COVERS | quadratic)
    claimed = catalogued("osband.corollary-2")
    return same_order(
        "Theorem 1 for such a system",
        explicit,
        scaled(claimed, times),
        ("steps", "dim"),
        noise_sd=1,
        mean_bound=1,
        lam_1=1,
        **_SIZES,
    )


@PAPER.states(
    "lipschitz-future-value",
    "poster, after Definition 3",
    "The assumption that the future value U is Lipschitz in the mean of the next state is satisfied "
    "whenever the optimal value V is Lipschitz in the state.",
    corrected="osband.lipschitz-future-value-corrected",
)
def _future_value(trial: Trial) -> Finding:
    still, split = np.zeros(2), np.array([-1.0, 1.0])
    case = (
        "Let the last reward, and so V, be |s|. One action moves to 0, and another to ±1 with equal chances. "
        "Both have bounded noise and the same mean, but the gap in U"
    )
    return calculated(
        [(case, abs(np.abs(split).mean() - np.abs(still).mean()), abs(split.mean() - still.mean()))]
    )


@PAPER.states(
    "lipschitz-future-value-corrected",
    "poster, after Definition 3",
    "The same, when every next-state law is a shift of one noise law.",
    "correction",
    twin=Twin("the noise also doubles", spread=2),
)
def _shifted_noise(trial: Trial, spread: float = 1) -> Finding:
    def sides(instance: int, shift: float) -> tuple[float, float]:
        noise, kinks = np.random.default_rng(instance).normal(size=(2, 5))
        moved = shift + noise.mean() + spread * (noise - noise.mean())
        before, after = (np.abs(states[:, None] - kinks).min(axis=1).mean() for states in (noise, moved))
        return abs(after - before), abs(shift)

    return inequality(trial, sides, instance=SEEDS, shift=(-3, 3))


@PAPER.states(
    "bellman-decomposition",
    "poster, proof sketch",
    "A policy's imagined less its actual value is the expected sum of Bellman errors along its path.",
    "proof step",
    twin=Twin("along the imagined path", imagined_path=True),
)
def _decomposition(trial: Trial, imagined_path: bool = False) -> Finding:
    def sides(instance: int, n_states: int, horizon: int) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        truth, imagined = random_mdp(rng, n_states), random_mdp(rng, n_states)
        plan = backward_induction(imagined, horizon)
        visits = path = np.eye(n_states)[0]
        actual = errors = 0.0
        for policy, values, later in zip(
            plan.policy, plan.values, [*plan.values[1:], np.zeros(n_states)], strict=True
        ):
            chain, rewards = truth.under(policy)
            actual += visits @ rewards
            errors += path @ (values - rewards - chain @ later)
            visits, path = visits @ chain, path @ (imagined.under(policy)[0] if imagined_path else chain)
        return abs(plan.values[0, 0] - actual - errors), 0

    return inequality(trial, sides, 200, instance=SEEDS, n_states=range(1, 6), horizon=range(1, 8))


@PAPER.states(
    "holder-step",
    "poster, proof sketch",
    "A Bellman error is at most the reward's error plus K times the Euclidean error of the mean next state.",
    "proof step",
    twin=Twin("four fifths of K", share=0.8),
)
def _holder(trial: Trial, share: float = 1) -> Finding:
    def sides(instance: int, n_states: int) -> tuple[float, float]:
        rng = np.random.default_rng(instance)
        (first, second), values, reward_error = (
            random_laws(rng, n_states, 2),
            rng.random(n_states).round(1),
            rng.normal(),
        )
        lipschitz = share * np.sqrt(n_states) * np.ptp(values) / 2  # for states coded one-hot
        return reward_error + (first - second) @ values, abs(reward_error) + lipschitz * np.linalg.norm(
            first - second
        )

    return inequality(trial, sides, 2000, instance=SEEDS, n_states=range(2, 9))
