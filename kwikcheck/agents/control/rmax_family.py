"""The dissertation's continuous model-based agents: each picks a model and a grid for `ModelBasedAgent`.

Their knownness is heuristic. A valid certificate would need far more samples than these worlds give.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from kwikcheck.agents.control.model_based import ModelBasedAgent, model_shape
from kwikcheck.agents.control.task import Task, as_task
from kwikcheck.contracts import Spec
from kwikcheck.errors import UsageError
from kwikcheck.learners.heuristic.cell_averager import CellAverager
from kwikcheck.learners.heuristic.factored import LearnedMetrics, LearnMetric, on_parents
from kwikcheck.learners.heuristic.kernel_sum import KernelSum
from kwikcheck.learners.heuristic.nearest import NearestKernel
from kwikcheck.learners.heuristic.tree import Heuristic, Leaves, Split, UncertaintyTree
from kwikcheck.planning.grid import Grid
from kwikcheck.prior import Parents, require_variables

Resolution = int | Sequence[int] | None
Factory = TypeVar("Factory", bound=Callable[..., ModelBasedAgent])

_GRID_POINTS, _FINEST = 10_000, 100
# Nobody proved a bound for these agents. This one only tells learning from acting at random.
_CLAIM = {
    "family": "discounted",
    "claim": "pac-mdp",
    "bound": "100",
    "settings": {"world": "PuddleWorld", "gamma": 0.99, "delta": 0.25, "steps": (1000, 2000)},
    "heuristic": True,
}


def _with_claim(factory: Factory) -> Factory:
    vars(factory)["claim"] = _CLAIM
    return factory


@_with_claim
def fitted_rmax(
    task: Task | Spec,
    *,
    width: float = 0.1,
    threshold: float = 0.3,
    radius: float | None = None,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """A pair is known once its kernel sum, or its count of samples within `radius`, passes `threshold`."""
    task = as_task(task)
    model = KernelSum(model_shape(task), width, threshold, radius)
    return ModelBasedAgent(task, model, _grid(task, resolution), 0.0, **options)


@_with_claim
def cf_rmax(
    task: Task | Spec,
    *,
    width: float = 0.1,
    c_t: float | None = None,
    known_below: float = 0.8,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """Algorithm 6: knownness falls gradually as Eq. 4.4's loss rises from `known_below` (ε_T) to 1.

    `c_t` is 40/dim² by default: samples lie farther apart in more dimensions.
    """
    task = as_task(task)
    model = NearestKernel(model_shape(task), width, 40 / task.dim**2 if c_t is None else c_t)
    return ModelBasedAgent(task, model, _grid(task, resolution), known_below, **options)


@_with_claim
def ff_rmax(
    task: Task | Spec,
    *,
    parents: Parents | None = None,
    width: float = 0.1,
    c_t: float = 10.0,
    known_below: float = 0.8,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """Algorithm 8, on `parents` or the prior's. Its default grid leaves out what cannot affect reward."""
    task = as_task(task)
    graphs = _checked_parents(task, task.prior.parents if parents is None else parents)
    shape = model_shape(task)
    for_reward = [range(task.dim)] * (shape.out_dim - task.dim)
    model = on_parents(shape, [[*graph, *for_reward] for graph in graphs], width, c_t)
    return ModelBasedAgent(task, model, _grid(task, resolution, graphs), known_below, **options)


@_with_claim
def dre(
    task: Task | Spec,
    *,
    learn_metric: LearnMetric | None = None,
    width: float = 0.1,
    c_t: float = 10.0,
    known_below: float = 0.8,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """Algorithm 11. `learn_metric(inputs, output)` gives the directions that matter; by default MLKR does."""
    from kwikcheck.learners.metric_learning import fit_subspace  # scipy's optimiser is slow to import

    task = as_task(task)
    model = LearnedMetrics(model_shape(task), learn_metric or fit_subspace, width, c_t)
    return ModelBasedAgent(task, model, _grid(task, resolution), known_below, **options)


@_with_claim
def mre(
    task: Task | Spec,
    *,
    capacity: int = 10,
    heuristic: Heuristic = "size",
    split: Split = "midpoint",
    leaves: Leaves = "mean",
    scale: float = 0.1,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """Algorithm 14: uncertainty trees, with knownness 1 − scale·ε (Eq. 6.7 has no scale)."""
    task = as_task(task)
    model = UncertaintyTree(model_shape(task), capacity, heuristic, split, leaves, scale)
    return ModelBasedAgent(task, model, _grid(task, resolution), 0.0, **options)


@_with_claim
def cell_rmax(
    task: Task | Spec,
    *,
    side: float = 0.1,
    c_t: float = 1.0,
    known_below: float = 0.5,
    resolution: Resolution = None,
    **options: Any,
) -> ModelBasedAgent:
    """Section 6.1's rival to MRE: cells of one fixed `side`, with Eq. 6.3 as printed for their error."""
    task = as_task(task)
    model = CellAverager(model_shape(task), side, c_t, printed=True)
    return ModelBasedAgent(task, model, _grid(task, resolution), known_below, **options)


def _grid(task: Task, resolution: Resolution, parents: Parents | None = None) -> Grid:
    if resolution is None:
        planned = _linked_to_reward(task, parents) if parents else set(range(task.dim))
        points = min(max(round(_GRID_POINTS ** (1 / max(len(planned), 1))), 2), _FINEST)
        resolution = [points if variable in planned else 1 for variable in range(task.dim)]
    return Grid(resolution, task.dim)


def _linked_to_reward(task: Task, parents: Parents) -> set[int]:
    given = task.prior.reward_variables
    linked = set(range(task.dim) if given is None else given)
    for _ in range(task.dim):
        linked |= {parent for graph in parents for variable in linked for parent in graph[variable]}
    return linked


def _checked_parents(task: Task, parents: Parents | None) -> Parents:
    if parents is None:
        raise UsageError("FF-Rmax needs a dependency graph: pass `parents`, or a prior that has one.")
    if len(parents) != task.n_actions or any(len(graph) != task.dim for graph in parents):
        raise UsageError(
            f"parents[action][variable] needs {task.n_actions} actions of {task.dim} variables each."
        )
    require_variables("Parents", (parent for graph in parents for each in graph for parent in each), task.dim)
    return parents
