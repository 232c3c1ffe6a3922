"""The links about values: the sampling identity, the Lipschitz constant, and the theorem itself."""

from collections.abc import Iterator

import numpy as np

from kwikcheck.arrays import Floats
from kwikcheck.checks.posterior.study import ROUNDING, Statistic, Study, by_calculation, link
from kwikcheck.errors import UsageError
from kwikcheck.function_classes.model import Model
from kwikcheck.logs.posterior import Log, constants
from kwikcheck.results.check import Mean, Part, Witness
from kwikcheck.worlds.systems.system import System

_MEASURES = ("value", "fit to past rewards", "fit to past transitions")
_BLIND_DRAWS = 8


def sampling_identity(study: Study) -> Iterator[Part]:
    """Given the past, the truth and the model chosen are exchangeable (Osband et al. 2013, Lemma 1).

    So by any measure the model comes out above the truth half of the time, a tie counting half. That
    holds at each episode, and hence for a run's share over episodes fixed in advance.
    """
    shares = np.array([_shares_above(study.system, log) for log in study.logs])
    description = (
        "The model and the truth are compared by three measures, at episodes 1, 2, 4, … of each run."
    )
    statistics = []
    for measure, column in zip(_MEASURES, shares.T, strict=True):
        for side, values in (("above", column), ("below", 1 - column)):
            share = f"the share of episodes in which the model is {side} the truth in {measure}"
            mean = Mean(quantity=share, scale=1, limit=0.5)
            witness = Witness(description=description, event=f"{share} is too high", mean=mean)
            statistics.append(Statistic(values, 0.5, witness))
    has_unknowns = any(functions.diameter > 0 for functions in study.system.classes)
    yield study.by_betting(
        link(
            "sampling-identity",
            "Given the past, the model that the agent chooses has the same distribution as the true model.",
        ),
        statistics,
        study.alpha,
        untested=None
        if has_unknowns
        else "Nothing about this system is unknown, so there is no posterior to test.",
    )


def _shares_above(system: System, log: Log) -> Floats:
    """Over episodes 1, 2, 4, ..., since a posterior soon settles and later ones are mostly ties."""
    signs = []
    for episode in (2**power - 1 for power in range(len(log.models).bit_length())):
        chosen = np.array([log.imagined[episode], *_fits(system, log, log.models[episode], episode)])
        true = np.array([log.optimal, *_fits(system, log, log.truth, episode)])
        signs.append(np.sign(chosen - true) * ~np.isclose(chosen, true, rtol=ROUNDING, atol=0))
    return np.asarray((1 + np.mean(signs, axis=0)) / 2)


def _fits(system: System, log: Log, model: Model, episode: int) -> Iterator[float]:
    """Minus the squared error on the episodes before this one."""
    for functions, parameters, observed in zip(system.classes, model, log.data.observed, strict=True):
        yield -float(
            np.square(functions.means(parameters, log.data.inputs[:episode]) - observed[:episode]).sum()
        )


def lipschitz(study: Study) -> Iterator[Part]:
    """The Hölder step: the error in the future value is at most K times the error in the next mean."""
    largest = closest = 0.0
    for log in study.logs:
        claimed = study.formula("lipschitz", log.smoothness).over_arrays(**log.smoothness) + np.zeros(
            len(log.models)
        )
        errors = np.maximum(np.abs(log.future_error) - ROUNDING * np.abs(log.imagined)[:, None], 0)
        moved = log.transition_error > ROUNDING
        slopes = np.divide(errors, log.transition_error, out=np.zeros_like(errors), where=moved).max(axis=1)
        with np.errstate(divide="ignore"):
            ratios = slopes[slopes > 0] / np.maximum(claimed[slopes > 0], 0)
        largest, closest = max(largest, slopes.max()), max(closest, ratios.max(initial=0))
    if study.system.classes[1].diameter > 0:
        claim = (
            "The expected future value is Lipschitz in the mean of the next state, with K = "
            f"{study.formulas['lipschitz']}."
        )
        yield by_calculation(
            link("lipschitz", claim),
            f"The steepest slope seen is {largest:.4g}. The largest ratio of a slope to its claimed "
            f"constant K is {closest:.3g}.",
            refuted=closest > 1 + ROUNDING,
            untested=None
            if closest > 0
            else "The model's future value was never wrong, so no value of K could have been refuted.",
        )


def theorem(study: Study) -> Iterator[Part]:
    """Theorem 1. It could have failed only if the same test would refute an agent that never learns."""
    system = study.system
    values = {"horizon": system.horizon, "steps": study.steps, "value_lipschitz": system.value_lipschitz}
    for letter, functions in zip("rp", system.classes, strict=True):
        own = constants(functions, study.steps) | {"eluder_dim": functions.eluder_dim(1 / study.steps)}
        values |= {f"{name}_{letter}": value for name, value in own.items()}
    bound = study.bound("regret", values)
    if not bound > 0:
        raise UsageError(f"A bound on regret must be above 0, not {bound:g}.")
    regrets, blind = np.array(
        [(max(log.regret.sum(), 0), _blind_regret(system, log)) for log in study.logs]
    ).T
    most = max(2 * system.classes[0].mean_bound * study.steps, regrets.max(), bound)  # that a run can lose
    witness = Witness(
        description=f"The bound takes eluder dimensions of at most {values['eluder_dim_r']:g} and "
        f"{values['eluder_dim_p']:g}. An agent that never learns loses {blind.mean():.4g} on average.",
        event="the mean regret exceeds the bound",
        mean=Mean(quantity="the mean regret", scale=most, limit=bound),
    )
    control = study.confirm(Statistic(blind / most, bound / most, witness), study.alpha)
    vacuous = (
        f"Even an agent that never learns has a regret of only {blind.mean():.4g}, which would not refute "
        "this bound. Run more episodes."
    )
    yield study.by_betting(
        link("regret", f"The expected regret is at most {study.formulas['regret']}."),
        [Statistic(regrets / most, bound / most, witness)],
        study.alpha,
        untested=None if control.refuted else vacuous,
    )


def _blind_regret(system: System, log: Log) -> float:
    """Of following draws from the prior for ever, in this run's truth."""
    rng = np.random.default_rng(0)
    policies = (system.plan(system.draw(rng))[0] for _ in range(_BLIND_DRAWS))
    value = np.mean([system.start_value(system.evaluate(log.truth, policy)) for policy in policies])
    return max(len(log.models) * (log.optimal - float(value)), 0)
