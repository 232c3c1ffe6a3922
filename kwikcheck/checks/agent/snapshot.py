"""A run played again up to its failure, to note what the agent had seen and what it believed."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kwikcheck.agents.runner import Player, block_sizes, offers, read_q_values
from kwikcheck.arrays import Floats
from kwikcheck.checks.agent.conditions import l1_errors
from kwikcheck.checks.agent.pacing import steps_at_once
from kwikcheck.checks.agent.run import Run
from kwikcheck.results.traces import AgentTrace, Moment, Snapshot

_FIRST_WATCHED, _LAST_WATCHED = 6, 300  # steps
_CHANGES_KEPT = _LAST_KEPT = 3
_MOST_UNCOMPILED = 20_000  # steps of a compiled agent, which is played in Python here


def snapshot(start: Callable[[], Run], trace: AgentTrace) -> Snapshot | None:
    """An agent need not expect questions that its claim does not ask. If they upset it, none are asked."""
    for asks in (True, False):
        run = start()
        if type(run.player) is not Player and trace.steps[-1] > _MOST_UNCOMPILED:
            return None
        with suppress(Exception):
            return _Watcher(run, trace, asks).play()
    return None


class _Watcher:
    """Stands between an agent and its world. It raises if the run departs from the trace."""

    def __init__(self, run: Run, trace: AgentTrace, asks: bool) -> None:
        self._run, self._world, self._truth = run, run.player.world, run.scenario.setting.truth
        self._expected = dict(zip(trace.steps, zip(trace.states, trace.actions, strict=True), strict=True))
        guarantee, self._last = run.scenario.claim.guarantee, trace.steps[-1]
        # A condition fails before the step's update, and any other claim after it.
        self._stops_early = guarantee.is_condition and not guarantee.is_offline
        self._asks = asks
        self._has_q = asks and offers(run.agent, "q_values") and run.scenario.claim.claim != "certificates"
        self._watches_q = self._has_q and not guarantee.is_offline
        self._step, self._horizon = 0, run.scenario.setting.horizon or 1
        self._gaps = np.ascontiguousarray(self._truth.gaps).data
        self._watched = min(_LAST_WATCHED, max(steps_at_once(self._truth.gaps.size), _LAST_KEPT))
        self._sums: dict[tuple[int, int], list[Any]] = {}  # visits, rewards, gaps, and the latest step
        self._moves: Counter[tuple[int, int, int]] = Counter()
        self._moments: list[Moment] = []
        self._q: Floats | None = None  # at the step before, if that was watched
        self._taken: Snapshot | None = None
        self.reset = self._world.reset

    def play(self) -> Snapshot | None:
        player = self._run.player
        player.world, player.reading = self, replace(player.reading, values=False, hook=None)
        for count in block_sizes(self._last, 1):
            Player.advance(player, count)
        if not self._stops_early:
            self._compare_q(self._q_values() if self._watches_q else None)
            self._take(0, None)
        return self._taken

    def step(self, state: int, action: int, move_draw: float, reward_draw: float) -> tuple[float, int]:
        stage, step = self._step % self._horizon, self._step + 1
        if self._expected.get(step, (state, action)) != (state, action):
            raise RuntimeError("Asking the agent has changed its run.")
        is_watched = step <= _FIRST_WATCHED or step > self._last - self._watched
        if is_watched or self._q is not None:
            self._compare_q(q := self._q_values() if self._watches_q else None)
            self._q = q if is_watched else None
        if step == self._last and self._stops_early:
            self._take(stage, state)
        reward, following = self._world.step(state, action, move_draw, reward_draw)
        sums = self._sums.setdefault((state, action), [0, 0.0, 0.0, 0])
        sums[:] = sums[0] + 1, sums[1] + reward, sums[2] + self._gaps[stage, state, action], step
        self._moves[state, action, following] += 1
        self._step = step
        if is_watched:
            before = None if self._q is None else float(self._q[stage, state, action])
            played = {"state": state, "action": action, "reward": reward, "next_state": following}
            self._moments.append(Moment(step=step, stage=stage, visit=sums[0], q_before=before, **played))
        return reward, following

    def _q_values(self) -> Floats:
        table = np.array(read_q_values(self._run.agent, self._run.scenario.told))
        shape = self._truth.q_values.shape
        return np.broadcast_to(table if table.ndim == 2 else table[: shape[0]], shape)

    def _compare_q(self, q: Floats | None) -> None:
        if q is not None and self._q is not None:
            moment = self._moments[-1]
            moment.q_after = float(q[moment.stage, moment.state, moment.action])
            moment.changed_q = not np.array_equal(q, self._q, equal_nan=True)

    def _take(self, stage: int, state: int | None) -> None:
        sums = np.zeros((*self._truth.mdp.rewards.shape, 4))
        for pair, row in self._sums.items():
            sums[pair] = row
        visits, paid, lost, latest = np.moveaxis(sums, -1, 0)
        q, moments = self._q_values() if self._has_q else None, self._moments
        recent = [each for each in moments if each.step > self._last - self._watched]
        changes = [each.step for each in recent if each.changed_q]
        kept = {*range(_FIRST_WATCHED + 1), *changes[-_CHANGES_KEPT:]}
        self._taken = Snapshot(
            steps=self._step,
            stage=stage,
            state=state,
            visits=visits.astype(int).tolist(),
            mean_rewards=(paid / np.maximum(visits, 1)).tolist(),
            moves=[(*move, times) for move, times in sorted(self._moves.items())],
            losses=lost.tolist(),
            last_taken=latest.astype(int).tolist(),
            optimal_q=self._truth.q_values[stage].tolist(),
            q_values=None if q is None else q[stage].tolist(),
            stated={name: table.tolist() for name, table in self._stated().items()} if self._asks else {},
            values_by_stage=self._by_stage(q, state) if q is not None and self._horizon > 1 else [],
            moments=[each for each in moments if each.step in kept or each.step > self._step - _LAST_KEPT],
            q_changes=(len(changes), len(recent)) if self._watches_q and recent else None,
        )

    def _by_stage(self, q: Floats, state: int | None) -> list[tuple[float, float]]:
        state = int(self._run.scenario.setting.world.start.argmax()) if state is None else state
        return list(zip(q[:, state].max(axis=1).tolist(), self._truth.values[:, state].tolist(), strict=True))

    def _stated(self) -> Mapping[str, Any]:
        """The other tables that the claim reads, each by state and action."""
        agent, claim, mdp = self._run.agent, self._run.scenario.claim.claim, self._truth.mdp
        if claim in ("accuracy", "surprises"):
            return {"known": 1.0 * (np.asarray(agent.known()) != 0)}
        if claim == "certificates":
            laws, epsilons = map(np.asarray, agent.certificates())
            return {"certificate": epsilons, "error": l1_errors(laws, mdp)}
        if self._run.player.reading.policy:
            return {"policy": np.array([agent.policy(state) for state in range(mdp.n_states)], dtype=float)}
        return {}
