"""A frozen scenario as plain data, with one of its runs; and the way back, for a replay."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.checks.agent import sources, wording
from kwikcheck.checks.agent.claim import AgentClaim
from kwikcheck.checks.agent.mistakes import GapMistakes
from kwikcheck.checks.agent.other_counts import other_counts
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Setting
from kwikcheck.checks.agent.snapshot import snapshot
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.checks.engine.showing import world_record
from kwikcheck.results.check import Chart, Facts, Witness
from kwikcheck.results.encoding import Unreadable, decode, encode, plain
from kwikcheck.results.traces import AgentTrace, WorldRecord
from kwikcheck.worlds.finite.shapes import MOST_DENSE
from kwikcheck.worlds.finite.world import FiniteWorld

_TRACE_POINTS = 400
# The rest of a scenario is in a witness's `spec` and `world`.
_STORED = ("stop", "statistic", "patience", "tilt", "model", "behaviour")
_STORED_OF_WORLD = ("structure", "adversary")


def record(sampler: Sampler, seed: int, index: int, unrepeatable: Callable[[], Exception]) -> Witness:
    scenario, run = sampler.scenario, sampler.start(seed, index)
    trace, setting = _trace(run), run.scenario.setting
    # Mistakes are counted as a deterministic agent's, and an unseen generator may be used only late in a run.
    if run.has_failed and not run.randomness.drawn and not _is_repeated(sampler, seed, index, trace):
        raise unrepeatable()
    steps, is_optimism = trace.steps[-1], scenario.claim.claim == "optimism"
    facts: Facts = {"error of the optimal values, at most": float(setting.truth.error)}
    own, optimal = _values(trace, setting) if is_optimism else ([], [])
    trace.finding = wording.finding(run, trace, (own[-1], optimal[-1]) if is_optimism else None)
    if run.has_failed and isinstance(setting.world, FiniteWorld):
        trace.snapshot = snapshot(lambda: sampler.start(seed, index), trace)
    chart = Chart(
        caption="The agent's greatest Q-value in the state that it is in, and V* there.",
        x_label="step",
        y_label="value",
        curves={"the agent's value": ([*trace.steps], own), "V*": ([*trace.steps], optimal)},
    )
    stored = {name: getattr(scenario, name) for name in _STORED}
    if scenario.claim.kind.blueprint:
        stored |= {name: getattr(setting.world, name) for name in _STORED_OF_WORLD}
    return Witness(
        description=wording.description(scenario),
        event=wording.event(scenario),
        steps=steps,
        spec=plain(run.scenario.told),
        scenario=encode(stored),
        bound=scenario.bound if scenario.bound < np.inf else None,
        mean=run.measure.mean(scenario),
        world=_world_record(setting.world, setting.truth) if isinstance(setting.world, FiniteWorld) else None,
        trace=trace,
        charts=[chart] * (is_optimism and steps > 1),
        facts=facts | run.measure.facts() | other_counts(sampler, seed, index, steps),
    )


def _is_repeated(sampler: Sampler, seed: int, index: int, trace: AgentTrace) -> bool:
    again = _trace(sampler.start(seed, index))
    return (again.steps, again.actions) == (trace.steps, trace.actions)


def numbers_in(world: FiniteWorld) -> int:
    """About how many a witness stores: each transition's four, and any features or models twice."""
    has_tables = world.structure.keys() & {"features", "models"}
    told = np.size(world.structure["features"]) if "features" in has_tables else world.entries
    return 4 * len(world.mdp.rows.chances) + 2 * told * bool(has_tables)


def _trace(run: Run) -> AgentTrace:
    """Plays the run. Its length is not known beforehand, so the stride doubles as it grows."""
    truth, parts, stride, last = run.scenario.setting.truth, [], 1, 0
    for block, (series, *_) in run.blocks():
        last = run.measure.failed_at or run.player.done
        stride = 1 << ((last - 1) // _TRACE_POINTS).bit_length()
        numbers = np.arange(block.first + 1, block.first + len(block) + 1)
        kept = ((numbers % stride == 0) & (numbers < last)) | (numbers == last)
        gaps = block.of_actions(truth.gaps_at(block.stages, block.states))
        parts.append(
            [column[kept] for column in (numbers, block.states, block.actions, block.rewards, gaps, *series)]
        )
    names = ("steps", "states", "actions", "rewards", "gaps", "measured", "limits")
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    kept = (columns[0] % stride == 0) | (columns[0] == last)
    listed = {name: column[kept].tolist() for name, column in zip(names, columns, strict=True)}
    return AgentTrace(quantity=run.measure.quantity, **listed)


def _values(trace: AgentTrace, setting: Setting) -> tuple[list[Any], list[Any]]:
    """The agent's own and the optimal ones, along a run that was scored on optimism."""
    stages = (np.array(trace.steps) - 1) % (setting.horizon or 1)
    own = setting.truth.ceilings[stages] - trace.measured
    return own.tolist(), setting.truth.values[stages, trace.states].tolist()


def _world_record(world: FiniteWorld, truth: Any) -> WorldRecord:
    values = {"optimal_values": truth.values[0].tolist(), "gaps": truth.gaps[0].tolist()}
    values |= {"reward_range": world.reward_range, "noise_sd": world.noise_sd, "hidden": world.hidden or {}}
    return world_record(world.mdp, world.name, world.noisy, world.start).model_copy(update=values)


def restore(claim: AgentClaim, witness: Witness) -> Scenario:
    """The bound is worked out again from the claim. Format 1 stored `stop` alone, and counted single gaps."""
    told, stored = witness.spec, decode(witness.scenario, ("kwikcheck.checks.agent", "kwikcheck.worlds"))
    if told["steps"] > claim.settings["steps"][1]:
        raise Unreadable("the run is longer than the claim's")
    world = _world(witness.world, told) if witness.world else sources.continuous_world(claim)
    if claim.kind.blueprint:
        world = replace(world, **{name: stored[name] for name in _STORED_OF_WORLD})
    setting = Setting(Sealed(world), told.get("gamma"), told.get("horizon"))
    statistic = GapMistakes.name if claim.claim == "pac-mdp" else ""
    scenario = Scenario(claim, setting, told["eps"], told["delta"], told["steps"], statistic=statistic)
    return replace(scenario, **{name: stored[name] for name in _STORED if name in stored})


def _world(stored: WorldRecord, told: dict[str, Any]) -> FiniteWorld:
    structure = {name: told[name] for name in ("factor_sizes", "parents") if name in told}
    return FiniteWorld.of(
        _transitions(stored),
        stored.rewards,
        stored.start,
        bernoulli=np.array(stored.bernoulli),
        name=stored.name,
        structure=structure,
        reward_range=stored.reward_range,
        noise_sd=stored.noise_sd,
        hidden=stored.hidden or None,
    )


def _transitions(stored: WorldRecord) -> Any:
    (n_states, n_actions), moves = np.shape(stored.rewards), np.array(stored.transitions)
    (states, actions, successors), chances = moves[:, :3].T.astype(int), moves[:, 3]
    if n_states**2 * n_actions > MOST_DENSE:
        from scipy.sparse import csr_array

        return csr_array(
            (chances, (states * n_actions + actions, successors)), (n_states * n_actions, n_states)
        )
    transitions = np.zeros((n_states, n_actions, n_states))
    np.add.at(transitions, (states, actions, successors), chances)
    return transitions
