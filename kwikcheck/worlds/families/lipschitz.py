"""Means in the unit cube that are Lipschitz in the whole state, or output by output in its parents.

Values that are Lipschitz on the inputs extend to the whole cube (Kirszbraun's theorem), and clipping to the
cube is a projection, which keeps the slope.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.arrays import Floats
from kwikcheck.worlds.families.base import Indexes, Values, World
from kwikcheck.worlds.families.continuous import SHARED_RANGES, Continuous, distances, some_direction

_MOST_FREE = 256  # inputs of one action; with more, comparing all pairs is too dear, and the truth is flat
_MOST_FOR_PROGRAMME = 24
_MOST_STRETCH = 100  # more would magnify rounding; values so gentle are legal as they are
_NO_SLOPE = 1e-14  # a difference this small is rounding
Block = tuple[Any, Any, Any]  # inputs, outputs, and the coordinates that those outputs depend on


def _below(values: Floats, reach: Floats, slopes: Any) -> Floats:
    """The greatest function of those slopes that is nowhere above the values (McShane's extension)."""
    return np.asarray((values + reach[:, :, None] * slopes).min(axis=1))


def _steepest(values: Floats, apart: Floats) -> float:
    rises = distances(values, values)
    return float((rises / np.maximum(apart, 1e-300))[rises > _NO_SLOPE].max(initial=0))


class Lipschitz(Continuous):
    """`wanted` holds values, which are cut to the slope and then stretched until the steepest pair has it."""

    name = "lipschitz"
    ranges = SHARED_RANGES | {"lipschitz": (0.1, 10.0)}

    def blocks(self, spec: Values, actions: Indexes) -> Iterator[Block]:
        """The parts of the truth that are Lipschitz each by itself."""
        for action in set(actions.tolist()):
            yield np.flatnonzero(actions == action), slice(None), slice(None)

    def wanted(self, kind: str, world: World, rng: np.random.Generator) -> Floats:
        shape, level = (len(world), world.spec["out_dim"]), rng.choice((0.0, 1.0, 0.5))
        if kind == "peak":
            return self._cone(world, len(world) - 1, level, np.abs(some_direction(shape[1], rng)))
        return np.full(shape, level) if kind == "flat" else rng.random(shape).round(rng.choice((0, 9)))

    def _cone(self, world: World, place: int, level: float, direction: Floats) -> Floats:
        """`level` at that input, and as far from it as the slope allows at all others."""
        rises = np.ones((len(world), world.spec["out_dim"]))
        for rows, outputs, parents in self.blocks(world.spec, world.actions):
            if world.actions[rows[0]] == world.actions[place]:
                reach = distances(world.states[rows][:, parents], world.states[[place]][:, parents])
                share = direction[outputs] / (np.linalg.norm(direction[outputs]) or 1)
                rises[rows, outputs] = world.spec["lipschitz"] * reach * share
        return np.clip(level + (-rises if level == 1 else rises), 0, 1)

    def legal_means(self, world: World) -> Floats:
        means, slope = np.clip(world.wanted, 0, 1), world.strength * world.spec["lipschitz"]
        for rows, outputs, parents in self.blocks(world.spec, world.actions):
            values, states = means[rows, outputs], world.states[rows][:, parents]
            if len(rows) > _MOST_FREE or not slope or (values == values[-1]).all():
                means[rows, outputs] = values[-1]
                continue
            apart = distances(states, states)
            values = _below(values, apart, slope)
            stretch = slope / (_steepest(values, apart) or np.inf)
            stretched = np.clip(values[-1] + (values - values[-1]) * stretch, 0, 1)
            means[rows, outputs] = stretched if stretch < _MOST_STRETCH else values
        return means

    def truth_at(self, world: World, states: NDArray[Any], actions: Indexes) -> Floats:
        """Each output is extended by itself, which flattens a vector function that bends."""
        means = np.zeros((len(actions), world.spec["out_dim"]))
        for rows, outputs, parents in self.blocks(world.spec, world.actions):
            asked, own = np.flatnonzero(actions == world.actions[rows[0]]), world.states[rows][:, parents]
            values, apart = world.means[rows, outputs][-_MOST_FREE:], distances(*[own[-_MOST_FREE:]] * 2)
            slopes = np.array([_steepest(column[:, None], apart) for column in values.T])
            slopes /= max(float(np.linalg.norm(slopes)) / world.spec["lipschitz"], 1)
            means[asked, outputs] = _below(
                values, distances(states[asked][:, parents], own[-_MOST_FREE:]), slopes
            )
        return np.clip(means, 0, 1)

    def most_misleading(self, world: World, weights: Floats) -> list[World]:
        """A cone from the query is worst for an average. Negative weights take a linear programme."""
        width = world.spec["out_dim"]
        directions = [np.ones(width), np.eye(1, width, np.abs(weights).sum(axis=0).argmax())[0]][:width]
        wanted = [self._cone(world, len(world) - 1, level, each) for level in (0, 1) for each in directions]
        if (weights[:-1] < -1e-3).any() and len(world) <= _MOST_FOR_PROGRAMME:
            highest = self._highest(world, weights)
            wanted += [highest, 1 - highest]
        return [self.legal(replace(world, wanted=each, strength=1.0)) for each in wanted]

    def _highest(self, world: World, weights: Floats) -> Floats:
        """The outputs of a block move together, along the diagonal."""
        from scipy.optimize import linprog

        values = np.zeros(weights.shape)
        for rows, outputs, parents in self.blocks(world.spec, world.actions):
            gains, states = weights[rows, outputs], world.states[rows][:, parents]
            upper, lower = np.nonzero(~np.eye(len(rows), dtype=bool))
            rises = np.eye(len(rows))[upper] - np.eye(len(rows))[lower]
            limits = (
                world.spec["lipschitz"] * distances(states, states)[upper, lower] / np.sqrt(gains.shape[1])
            )
            best = linprog(-gains.mean(axis=1), rises, limits, bounds=(0, 1)).x
            values[rows, outputs] = 0.0 if best is None else best[:, None]
        return values

    def slope(self, spec: Values) -> float:
        return float(spec["lipschitz"])

    def blind_error(self, world: World) -> Floats:
        return np.full(world.spec["out_dim"], 0.5)


class Factored(Lipschitz):
    name = "factored"
    table_axes, most_entries = ("n_actions", "out_dim", "dim"), 200_000  # the parents

    def blocks(self, spec: Values, actions: Indexes) -> Iterator[Block]:
        for rows, _, _ in super().blocks(spec, actions):
            for output, parents in enumerate(spec["parents"][actions[rows[0]]]):
                yield rows, slice(output, output + 1), parents

    def structured(self, world: World, rng: np.random.Generator) -> World:
        """A new graph, or the old one with one output's parents changed."""
        spec, dim, kind = world.spec, world.spec["dim"], rng.integers(6)

        def parents(action: int, output: int) -> list[int]:
            any_set = rng.integers(dim, size=rng.integers(1, 4)).tolist()
            choices = (
                [output],
                list(range(dim)),
                [output, output + 1],
                [output + action + 1],
                any_set,
                any_set,
            )
            return choices[kind]

        graph = [
            [parents(action, output) for output in range(spec["out_dim"])]
            for action in range(spec["n_actions"])
        ]
        if "parents" in spec and rng.random() < 0.6:
            action, output = world.actions[-1], rng.integers(spec["out_dim"])
            changed, graph = graph[action][output], [list(outputs) for outputs in spec["parents"]]
            graph[action][output] = changed
        return self._with_graph(world, graph)

    def legal(self, world: World) -> World:
        return super().legal(self._with_graph(world, world.spec["parents"]))

    @staticmethod
    def _with_graph(world: World, graph: list[list[list[int]]]) -> World:
        """An output that is new has the parents of an old one, moved along with it."""
        spec = world.spec

        def parents(action: int, output: int) -> list[int]:
            outputs = graph[action % len(graph)]
            shift = output - output % len(outputs)
            return sorted({(parent + shift) % spec["dim"] for parent in outputs[output % len(outputs)]})

        fitted = [[parents(a, output) for output in range(spec["out_dim"])] for a in range(spec["n_actions"])]
        most = max(len(each) for outputs in fitted for each in outputs)
        return replace(world, spec=spec | {"parents": fitted, "max_parents": most})
