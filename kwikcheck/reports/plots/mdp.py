"""A finite MDP as a graph, or as a grid of probabilities where a graph would be a tangle."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import BLUE, GREY, INK, RED
from kwikcheck.results.traces import WorldRecord
from kwikcheck.words import chance, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_MOST_LABELS, _MOST_ON_ONE_ARROW = 9, 4  # in a graph
_PLACES = {  # of the states of a graph, by their number
    1: (-0.3,),
    2: (-1, 1),
    3: (-1.1, 1.05 + 0.95j, 1.05 - 0.95j),
    4: (-1.05 + 0.95j, 1.05 + 0.95j, 1.05 - 0.95j, -1.05 - 0.95j),
}
_MOST_ROWS = 24
_TIE = 1e-9  # a smaller gap is rounding
_WIDTH = 4.6  # inches
_REACH = 2.5  # from the centre of a graph to its side
_RADIUS = 0.15  # of a state
_LETTER, _LINE = 0.068, 0.16  # the width and height of a label's text, in those units
_START = "#dde3ea"
_ROLES: dict[str, dict[str, Any]] = {  # an arrow of several actions is drawn as the first of their roles
    "worse, and taken": {"color": RED, "linestyle": "--"},
    "optimal": {"color": BLUE, "linestyle": "-"},
    "worse": {"color": GREY, "linestyle": ":"},
    "transition": {"color": INK, "linestyle": "-"},  # where the values are not known
}


@dataclass(frozen=True)
class Move:
    """The actions of one state that pay the same and lead to the same places."""

    state: int
    name: str
    reward: float
    law: Mapping[int, float]
    role: str


def moves_of(world: WorldRecord, states: Sequence[int], taken: Collection[tuple[int, int]]) -> list[Move]:
    laws: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    for state, action, following, probability in world.transitions:
        laws[state, action][following] = probability
    alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for state in states:
        for action, reward in enumerate(world.rewards[state]):
            alike[state, reward, *sorted(laws[state, action].items())].append(action)

    def role(state: int, actions: list[int]) -> str:
        if not world.gaps:
            return "transition"
        if any((state, action) in taken for action in actions):
            return "worse, and taken"
        return "optimal" if world.gaps[state][actions[0]] < _TIE else "worse"

    return [
        Move(state, _named(actions, len(world.rewards[state])), reward, dict(law), role(state, actions))
        for (state, reward, *law), actions in alike.items()
    ]


def _named(actions: list[int], n_actions: int) -> str:
    if len(actions) == n_actions > 1:
        return "any"
    if len(actions) > 2 and actions[-1] - actions[0] == len(actions) - 1:
        return f"a{actions[0]}–{actions[-1]}"
    return "a" + ",".join(map(str, actions[:3])) + "…" * (len(actions) > 3)


def graph(world: WorldRecord, states: Sequence[int], taken: Collection[tuple[int, int]]) -> Figure:
    """`world` among `states`. `taken` holds each (state, action) that the agent took at a loss."""
    moves = moves_of(world, states, taken)
    starts = {state for state in states if world.start and world.start[state] > 0}
    arrows: dict[tuple[int, int], list[Move]] = defaultdict(list)
    for move in moves:
        for following in move.law:
            arrows[move.state, following].append(move)
    labels, is_closed = [len(each) for each in arrows.values()], all(end in states for _, end in arrows)
    is_small = len(states) in _PLACES and sum(labels) <= _MOST_LABELS
    if is_closed and is_small and max(labels) <= _MOST_ON_ONE_ARROW:
        figure = _as_graph(states, starts, arrows)
    else:
        figure = _as_grid(states, starts, moves, is_closed)
    if len(states) == len(world.rewards):
        return figure
    why = " The others cannot be reached from these." * is_closed
    return replace(
        figure, caption=f"{figure.caption} It shows {len(states)} of {len(world.rewards):,} states.{why}"
    )


def _legend(axes: "Axes", roles: Collection[str], **style: Any) -> None:
    for name in _ROLES:
        if name in roles and name != "transition":
            axes.plot([], [], label=name, **_ROLES[name] | style)


def _as_graph(
    states: Sequence[int], starts: set[int], arrows: Mapping[tuple[int, int], list[Move]]
) -> Figure:
    places = dict(zip(states, _PLACES[len(states)], strict=True))
    height = 0.8 if len(states) <= 2 else 1.3

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots(subplot_kw={"aspect": "equal"})
        axes.set(xlim=(-_REACH, _REACH), ylim=(-height, height))
        axes.set_axis_off()
        for state, place in places.items():
            rim = place + _RADIUS * np.exp(np.linspace(0, 2j * np.pi, 40))
            shade = _START if state in starts else "white"
            axes.fill(rim.real, rim.imag, facecolor=shade, edgecolor=INK, zorder=3)
            axes.text(place.real, place.imag, str(state), ha="center", va="center_baseline", zorder=4)
        occupied = [(place, 2 * _RADIUS * (1 + 1j)) for place in places.values()]
        occupied += [(0, 0.8 + 0.8j)] * (len(states) == 4)  # where the diagonals cross
        for (start, end), moves in arrows.items():
            path = _path(places[start], places[end], is_flat=len(states) <= 2)
            _arrow(axes, path, moves, max(move.law[end] for move in moves))
            _label(axes, path, [(_text(move, end), move.role) for move in moves], start == end, occupied)
        _legend(axes, {move.role for moves in arrows.values() for move in moves})

    caption = (
        "The world. A label gives the action, its probability of taking that arrow if below 100%, and its "
        "mean reward r unless that is 0. Actions that do the same share a label."
    )
    return Figure(
        caption + " A run may start at a shaded state." * bool(starts), draw, (_WIDTH, 1.85 * height + 0.3)
    )


def _text(move: Move, end: int) -> str:
    """An action's reward is written once, on its likeliest arrow."""
    pays = move.reward and end == max(move.law, key=lambda state: move.law[state])
    share = f" {_percent(move.law[end])}" * (len(move.law) > 1)
    return f"{move.name}{share}" + (f" r={number(move.reward, 3)}" if pays else "")


def _percent(probability: float) -> str:
    """Never 100% for what is not certain."""
    return ">99.9%" if 0.9995 <= probability < 1 else chance(probability)


def _path(start: complex, end: complex, is_flat: bool) -> NDArray[np.complex128]:
    """A Bézier curve from rim to rim, bent clear of the way back. A loop points outwards."""
    if start == end:
        outward = np.sign(start.real)
        first, second = start + outward * (0.55 + 0.35j), start + outward * (0.55 - 0.35j)
    else:
        bend = 1j * (end - start) / abs(end - start) * (0.55 if is_flat else 0.3)
        first, second = (2 * start + end) / 3 + bend, (start + 2 * end) / 3 + bend
    t = np.linspace(0, 1, 80)
    curve = (1 - t) ** 3 * start + 3 * t * (1 - t) * ((1 - t) * first + t * second) + t**3 * end
    return np.asarray(curve[(abs(curve - start) > _RADIUS) & (abs(curve - end) > _RADIUS)])


def _arrow(axes: "Axes", path: NDArray[np.complex128], moves: list[Move], probability: float) -> None:
    style = _ROLES[min((move.role for move in moves), key=list(_ROLES).index)]
    axes.plot(path[:-2].real, path[:-2].imag, linewidth=0.6 + 1.1 * probability, **style)
    heading = (path[-1] - path[-4]) / abs(path[-1] - path[-4])
    head = path[-1] - heading * np.array([0, 0.11 + 0.04j, 0.11 - 0.04j])
    axes.fill(head.real, head.imag, color=style["color"], linewidth=0)


def _label(
    axes: "Axes",
    path: NDArray[np.complex128],
    lines: list[tuple[str, str]],
    is_loop: bool,
    occupied: list[tuple[complex, complex]],
) -> None:
    """At the spot that overlaps least with the boxes, each a centre and a size, that are `occupied`."""
    size = complex(_LETTER * max(len(text) for text, _ in lines) + 0.06, _LINE * len(lines))
    if is_loop:  # beyond its tip, or else above it
        tip = path[len(path) // 2]
        spots = [tip + np.sign(tip.real) * (size.real / 2 + 0.05), tip + 1j * (size.imag / 2 + _RADIUS)]
    else:
        spots = [path[int(share * len(path))] for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2)]

    def overlap(spot: complex) -> float:
        shared = [((size + other) / 2, spot - centre) for centre, other in occupied]
        areas = (max(a.real - abs(b.real), 0) * max(a.imag - abs(b.imag), 0) for a, b in shared)
        return float(sum(areas) + max(abs(spot.real) + size.real / 2 - _REACH, 0))

    spot = min(spots, key=overlap)
    occupied.append((spot, size))
    for row, (text, role) in enumerate(lines):
        y = spot.imag + _LINE * ((len(lines) - 1) / 2 - row)
        backing = {"facecolor": "white", "linewidth": 0, "pad": 1.5}
        axes.text(
            spot.real, y, text, size=7.5, ha="center", va="center", color=_ROLES[role]["color"], bbox=backing
        )


def _as_grid(states: Sequence[int], starts: set[int], moves: list[Move], is_closed: bool) -> Figure:
    kept = sorted(moves, key=lambda move: list(_ROLES).index(move.role))[:_MOST_ROWS]
    rows = [move for move in moves if move in kept]
    columns = [str(state) for state in states] + ["other"] * (not is_closed)

    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        for row, move in enumerate(rows):
            elsewhere = sum(share for state, share in move.law.items() if state not in states)
            colour = _ROLES[move.role]["color"]
            for column, share in enumerate([*(move.law.get(state, 0) for state in states), elsewhere]):
                if share:
                    axes.barh(row, 0.94, 0.86, column - 0.47, color=colour, alpha=0.08 + 0.4 * share)
                    axes.text(column, row, _whole_percent(share), size=7.5, ha="center", va="center_baseline")
            if row and move.state != rows[row - 1].state:
                axes.axhline(row - 0.5, color=GREY, linewidth=0.4)
        axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xticks(range(len(columns)), columns, size=8)
        names = [f"{'▸ ' * (move.state in starts)}{move.state}, {move.name}" for move in rows]
        axes.set_yticks(range(len(rows)), names, size=8)
        axes.set(xlabel="next state", ylabel="state, action")
        rewards = axes.secondary_yaxis("right")
        rewards.set_yticks(range(len(rows)), [number(move.reward, 3) for move in rows], size=8)
        rewards.set_ylabel("mean reward")
        _legend(axes, {move.role for move in rows}, linestyle="-", linewidth=6, alpha=0.45)

    caption = (
        "The world: the probability of each next state, in percent. Actions that do the same share a row."
    )
    caption += " A run may start at a state marked ▸." * bool(starts)
    if len(rows) < len(moves):
        caption += f" It leaves out {len(moves) - len(rows)} rows."
    return Figure(caption, draw, (_WIDTH, 0.9 + 0.17 * len(rows)))


def _whole_percent(probability: float) -> str:
    if probability < 0.0095:
        return "<1" if probability < 0.001 else f"{100 * probability:.1f}"
    return ">99" if 0.995 <= probability < 1 - _TIE else f"{100 * probability:.0f}"
