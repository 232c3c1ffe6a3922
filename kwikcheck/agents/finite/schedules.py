"""When an agent of the Rmax family renews an estimate, with the catalogue's radius for each time."""

import math
from functools import lru_cache

import numpy as np

from kwikcheck.agents.finite.model import Schedule
from kwikcheck.bounds.catalogue import formula_of
from kwikcheck.contracts import Spec
from kwikcheck.planning.mdp import Integers

_GROWTH = 1.02  # estimates are renewed when a count has grown by this factor, so a run replans O(log T) times
NEVER = Schedule(np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros(0))


def once(count: int, radius: float) -> Schedule:
    return Schedule(np.array([count]), np.array([radius]), np.zeros(1))


@lru_cache(maxsize=1)
def renewal_counts() -> Integers:
    return np.unique(np.ceil(_GROWTH ** np.arange(math.log(1e12, _GROWTH))).astype(np.int64))


def reward_bonuses(spec: Spec) -> Schedule:
    share = spec.delta / (4 * spec.n_states * spec.n_actions)
    radii = formula_of("hoeffding.uniform-radius").over_arrays(n=renewal_counts().astype(float), delta=share)
    return Schedule(renewal_counts(), radii, 0 * radii)


@lru_cache(maxsize=64)
def smoothed_counts(n_states: int, n_actions: int, delta: float, smoothing: float, last: float) -> Schedule:
    """Certificates that hold for all pairs and counts together, up to the first that is `last` or less."""
    n = renewal_counts().astype(float)
    sampling = formula_of("weissman.uniform-radius").over_arrays(
        n=n, n_states=n_states, n_actions=n_actions, delta=delta / 4
    )
    weights = smoothing / (np.sqrt(n) + smoothing)
    radii = np.minimum((1 - weights) * sampling + weights * 2 * (1 - 1 / n_states), 2.0)
    kept = np.count_nonzero(radii > last) + 1
    return Schedule(renewal_counts()[:kept], radii[:kept], weights[:kept])
