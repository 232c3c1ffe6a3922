"""Means of bounded norm in a kernel's Hilbert space: linear ones, and those of a Gaussian kernel.

`wanted` holds weights w, and an action's mean is Σ w_i·k(·, x_i) over its inputs, scaled to the norm. By the
representer theorem every legal truth has, at the inputs, the values of one of these.
"""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.worlds.families.base import Indexes, Values, World, with_row
from kwikcheck.worlds.families.continuous import (
    SHARED_RANGES,
    Continuous,
    distances,
    on_sphere,
    some_direction,
)

_INSIDE = 1 - 1e-14  # so that rounding cannot carry a norm past its limit
_MOST_CENTRES = 48
_ROUNDING = 1e-15  # of a mean, as a share of the norm
_EXACTLY_DEPENDENT = 1e-14  # a singular value below this share of the largest is no direction at all


class _Kernel(Continuous):
    @abstractmethod
    def function(self, spec: Values, centres: Floats, weights: Floats, states: Floats) -> Floats:
        """Σ weights·k(states, centres), scaled to norm 1."""

    def wanted(self, kind: str, world: World, rng: np.random.Generator) -> Floats:
        shape = len(world), world.spec["out_dim"]
        if kind == "peak":  # the others pull a little the other way, or as much as the query pulls
            pulls = with_row(np.full(shape[0], -rng.choice((1e-3, 1.0)) / max(shape[0] - 1, 1)), -1, 1.0)
            return np.outer(pulls * rng.choice((1, -1)), some_direction(shape[1], rng))
        return np.zeros(shape) if kind == "flat" else rng.standard_normal(shape)

    def legal_means(self, world: World) -> Floats:
        return self.truth_at(world, world.states, world.actions)

    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        means = np.zeros((len(actions), world.spec["out_dim"]))
        for action in set(world.actions.tolist()) if world.strength else ():
            own, asked = np.flatnonzero(world.actions == action)[-_MOST_CENTRES:], actions == action
            means[asked] = self.function(world.spec, world.states[own], world.wanted[own], states[asked])
        return np.asarray(world.strength * _INSIDE * world.spec["norm_bound"] * means)

    def wanted_for_means(self, world: World) -> Floats:
        """The weights of the function of least norm that takes these values."""
        states, one = world.states, np.ones((1, 1))
        columns = np.hstack([self.function(world.spec, state[None], one, states) for state in states])
        gram = columns * columns.diagonal() * (world.actions[:, None] == world.actions)
        return np.asarray(np.linalg.lstsq(gram, world.means, rcond=None)[0])

    def most_misleading(self, world: World, weights: Floats) -> list[World]:
        """By Cauchy-Schwarz the worst function has these very weights."""
        width = weights.shape[1]
        shares = [np.ones(width), np.eye(1, width, np.abs(weights).sum(axis=0).argmax())[0]][:width]
        wanted = [sign * weights * share for share in shares for sign in (1, -1)]
        return [self.legal(replace(world, wanted=each, strength=1.0)) for each in wanted]


class Linear(_Kernel):
    """States lie in the unit ball."""

    name = "linear"
    ranges = SHARED_RANGES | {"norm_bound": (0.1, 30.0)}

    def function(self, spec: Values, centres: Floats, weights: Floats, states: Floats) -> Floats:
        matrix = centres.T @ weights
        largest = np.abs(matrix).max()
        return np.asarray(
            states @ (matrix / largest / np.linalg.norm(matrix / largest) if largest else matrix)
        )

    def landmark(self, dim: int, rng: np.random.Generator) -> Floats:
        return some_direction(dim, rng) * (1.0 if rng.random() < 0.7 else 0.01 ** rng.random())

    def scattered(self, rng: np.random.Generator, count: int, dim: int, evenly: bool) -> Floats:
        return np.eye(dim)[np.arange(1, count + 1) % dim] if evenly else on_sphere(rng, count, dim)

    def swept(self, states: Floats) -> Floats:
        return states

    def better_known(self, state: Any, previous: Any) -> Any:
        return 0 * state

    def confine(self, states: Floats) -> Floats:
        norms = np.linalg.norm(states, axis=1, keepdims=True)
        on_an_axis = np.count_nonzero(states, axis=1, keepdims=True) <= 1
        return np.asarray(states / np.maximum(np.where(on_an_axis, norms, norms / _INSIDE), 1))

    def slope(self, spec: Values) -> float:
        return float(spec["norm_bound"])

    def resolution(self, world: World) -> float:
        """Samples without noise are rounded too, and nearly dependent inputs magnify that for any learner."""
        condition, spec = 1.0, world.spec
        for action in set(world.actions.tolist()) if spec["noise"] == "none" and world.means.any() else ():
            states = world.states[world.actions == action]
            for count in range(1, min(len(states), 2 * spec["dim"]) + 1):
                values = np.linalg.svd(states[:count], compute_uv=False)
                condition = max(condition, 1 / values[values > _EXACTLY_DEPENDENT * values[0]].min(initial=1))
        return float(super().resolution(world) + _ROUNDING * condition * spec["norm_bound"])

    def blind_error(self, world: World) -> Floats:
        lengths = world.spec["norm_bound"] * np.linalg.norm(world.states, axis=1)
        return np.outer(lengths, np.eye(1, world.spec["out_dim"]))

    def aim(self, world: World, counts: Floats, residuals: Floats) -> Floats | None:
        """The state at which least squares is furthest off, in units of its own deviation."""
        # Once inputs are dropped, the weights that are left may describe another function than the means do.
        if np.abs(self.legal_means(world) - world.means).max() > _ROUNDING * world.spec["norm_bound"]:
            return None
        states = world.states
        root = np.linalg.cholesky(counts * states.T @ states + np.eye(states.shape[1]))
        worst = root @ np.linalg.svd(np.linalg.solve(root, states.T @ residuals))[0][:, 0]
        return np.asarray(_INSIDE * worst / np.linalg.norm(worst))


class Rkhs(_Kernel):
    name = "rkhs"
    ranges = SHARED_RANGES | {"norm_bound": (0.1, 30.0), "lengthscale": (0.05, 1.0)}

    def function(self, spec: Values, centres: Floats, weights: Floats, states: Floats) -> Floats:
        """Each output has the norm √(w′Kw)."""

        def kernel(points: Floats) -> Floats:
            return np.asarray(np.exp(-((distances(points, centres) / spec["lengthscale"]) ** 2) / 2))

        weights = weights / np.maximum(np.abs(weights).max(axis=0), 1e-300)
        squares = np.maximum(np.einsum("ij,ik,kj->j", weights, kernel(centres), weights), 0)
        # Weights may cancel, so the norm is rounded up by what the sum may have lost.
        norms = np.sqrt(squares + 1e-12 * np.abs(weights).sum(axis=0) ** 2)
        return np.asarray(kernel(states) @ weights / np.maximum(norms, 1e-300))

    def slope(self, spec: Values) -> float:
        return float(spec["norm_bound"] / spec["lengthscale"])

    def resolution(self, world: World) -> float:
        """Where weights cancel, the truth itself is known less precisely."""
        return super().resolution(world) + 1e-9 * math.sqrt(len(world)) * float(world.spec["norm_bound"])

    def blind_error(self, world: World) -> Floats:
        return np.full(world.spec["out_dim"], float(world.spec["norm_bound"]))
