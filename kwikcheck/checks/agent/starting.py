"""Making a drawn scenario ready for its first run: how long it lasts, and how its runs are drawn."""

import math
from dataclasses import replace

import numpy as np

from kwikcheck.checks.agent.scenario import CountModel, Scenario, Tilt
from kwikcheck.checks.agent.space import Space, reach, within_reach
from kwikcheck.checks.agent.variation import Variation, samples_needed
from kwikcheck.checks.engine.budget import Meter

# Lengths and costs are in steps of a quick Python agent.
SHORT_RUN, SOLVING = 100, 80
_ENTRIES_A_STEP = 400  # of a transition table, in solving a world
_SWEEPS = 100  # solving a sparse world takes about as long as so many, or one for each stage
_TAIL, _ATTEMPTS = 1.2, 4
_TINY_SHARE = 0.12  # of drawn scenarios, whose runs are shorter still
LENGTHENING = 40  # a run whose bound is far off may be so many times longer, since most are abandoned
_PATIENT_SHARE = 0.15  # of those, none of whose runs is abandoned
_MODELLED_SHARE, _LONGEST_MODELLED = 0.2, 1500
_DECIDING = 4  # how far a run's length may be moved towards the time that a decision takes
RARE = 0.1  # a failure of at most this chance is seldom seen in plain runs
_TILTED_SHARES = 0.4, 0.85  # of scenarios, where failures are common and where they are rare


def prepared(scenario: Scenario, rng: np.random.Generator, meter: Meter) -> Scenario:
    """A drawn scenario gets a length and a way of sampling. No run is longer than the meter allows."""
    if not scenario.steps:
        scenario = _with_sampling(_started(scenario, rng, meter), rng)
    values = getattr(scenario.setting.truth, "q_values", np.zeros((1, 1, 1)))
    entries = values.size * values.shape[1]
    if scenario.setting.is_large and (mdp := scenario.setting.world.mdp).sparse:
        entries = min(entries, max(len(values), _SWEEPS) * len(mdp.rows.chances))
    meter.charge(SOLVING + entries / _ENTRIES_A_STEP)
    return scenario.lasting(meter.longest).cut(meter.longest) if scenario.stop > meter.longest else scenario


def _started(drawn: Scenario, rng: np.random.Generator, meter: Meter) -> Scenario:
    """Each tenfold range of lengths gets about the same work, with settings under which it could fail."""
    length = min(SHORT_RUN * meter.scale / (1 - rng.random()) ** _TAIL, meter.longest)
    length = SHORT_RUN ** rng.random() ** 2 if (is_tiny := rng.random() < _TINY_SHARE) else length
    is_patient = is_tiny or rng.random() < _PATIENT_SHARE
    for _ in range(_ATTEMPTS):
        scenario = Variation(Space(drawn.claim), rng).of_drawn(drawn).lasting(length)
        if drawn.claim.guarantee.is_about_policy and not is_tiny:
            needed = _deciding_time(scenario)
            scenario = scenario.lasting(min(max(needed, length), _DECIDING * length, meter.longest))
            if scenario.stop >= needed / _DECIDING:
                break
            continue
        if not drawn.claim.guarantee.limits_total:
            may_learn = length > _learning_time(scenario) or length < 2 * SHORT_RUN
            if may_learn or rng.random() < _PATIENT_SHARE:
                break
            continue
        wanted, longest = (2.0, 4 * length) if is_patient else (2 ** rng.uniform(1, 6), LENGTHENING * length)
        scenario = within_reach(scenario, wanted, min(longest, meter.longest))
        scenario = replace(scenario, patience=None if is_patient else int(length))
        if reach(scenario) > 1 or is_tiny:
            break
        meter.charge(SOLVING)
    return scenario


def _learning_time(scenario: Scenario) -> float:
    """About when an agent with Hoeffding's bonus first says anything."""
    told = scenario.told
    return float(2 * scenario.setting.effective_horizon**2 * told["n_states"] * told["n_actions"])


def _deciding_time(scenario: Scenario) -> float:
    """About when such an agent recommends a policy, or first has a lower bound above V_min."""
    samples = samples_needed(scenario) if scenario.claim.has_ties else -2 * math.log(scenario.delta / 2)
    return samples * _learning_time(scenario)


def _with_sampling(scenario: Scenario, rng: np.random.Generator) -> Scenario:
    if not scenario.can_be_steered:
        return scenario
    is_rare = scenario.claim.over == "run" and scenario.delta <= RARE  # weights only blur a common failure
    is_tilted = rng.random() < _TILTED_SHARES[is_rare]
    is_modelled = scenario.stop <= _LONGEST_MODELLED and rng.random() < _MODELLED_SHARE
    return replace(scenario, tilt=Tilt() if is_tilted else None, model=CountModel() if is_modelled else None)
