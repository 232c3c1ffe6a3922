"""What a failing run of an agent's witness shows: bad luck or none, and where the loss comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from kwikcheck.checks.agent.leads import is_random
from kwikcheck.checks.agent.run import Run
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.engine.budget import Meter
from kwikcheck.results.diagnosis import Finding
from kwikcheck.words import chance, number
from kwikcheck.words import count as counted

_LONGEST = 2_000_000  # steps that are kept in memory
_STILL_LOSING, _GIVEN_UP = 0.35, 0.5  # shares of the loss that come in the second half; and of the run
_NO_GAP = 1e-9


@dataclass(frozen=True)
class _Path:
    """A run up to its failure, with a row for each step."""

    run: Run
    stages: Any
    states: Any
    actions: Any
    rewards: Any
    measured: Any

    def tries(self, state: int, action: int) -> Any:
        return np.flatnonzero((self.states[:-1] == state) & (self.actions[:-1] == action))

    def luck(self, stage: int, state: int, action: int) -> str:
        """How the samples of a pair differ from the truth, in its reward and in the next state's value."""
        setting, steps = self.run.scenario.setting, self.tries(state, action)
        truth, said = setting.truth, []
        due = truth.mdp.rewards[state, action]
        if len(steps) and abs((mean := self.rewards[steps].mean()) - due) > _NO_GAP:
            said.append(f"its rewards averaged {number(mean, 3)} against a true {number(due, 3)}")
        steps = steps[self.stages[steps + 1] > 0] if setting.horizon else steps
        if len(steps) and (onward := stage + bool(setting.horizon)) < len(truth.values):
            values, law = truth.values[onward], truth.mdp.law(state, action)
            if abs((mean := values[self.states[steps + 1]].mean()) - (due := law @ values)) > _NO_GAP:
                unseen = float(law[np.setdiff1d(np.flatnonzero(law), self.states[steps + 1])].sum())
                said.append(
                    f"the optimal value of its next states averaged {number(mean, 3)} "
                    f"against a true {number(due, 3)}"
                    + f" (next states of probability {chance(unseen)} were never seen)"
                    * (unseen > 0)
                )
        return " and ".join(said)


def of_witness(sampler: Sampler, seed: int, meter: Meter) -> Iterator[Finding]:
    scenario = sampler.scenario
    if "n_states" not in scenario.told or scenario.stop > _LONGEST:
        return
    if not (path := _failing(sampler, seed, meter)):
        return
    if not (is_random(scenario) or path.run.randomness.drawn):
        text = "Noise plays no part: nothing in this witness is random, so it fails in every run."
        yield Finding(about="bias", text=text)
    elif not is_random(scenario):
        yield Finding(
            about="own noise", text="The world is not random, so the only noise is the agent's own."
        )
    if scenario.claim.claim == "optimism":
        yield _lost_optimism(path)
    elif scenario.claim.guarantee.limits_total:
        yield from _losses(path)
    elif scenario.claim.guarantee.is_about_policy:
        yield _tries_at_start(path)


def _failing(sampler: Sampler, seed: int, meter: Meter) -> _Path | None:
    for index in count():
        run, parts = sampler.start(seed, index), []
        for block, (series, *_) in run.blocks(meter.run_deadline()):
            parts.append((block.stages, block.states, block.actions, block.rewards, series.measured))
        run.count(meter)
        if run.has_failed and parts:
            return _Path(
                run, *(np.concatenate(each)[: run.measure.failed_at] for each in zip(*parts, strict=True))
            )
        if meter.exhausted and index:
            break
    return None


def _lost_optimism(path: _Path) -> Finding:
    truth, stage, state = path.run.scenario.setting.truth, int(path.stages[-1]), int(path.states[-1])
    action = int(truth.gaps[stage, state].argmin())
    value, tries = truth.ceilings[stage] - path.measured[-1], len(path.tries(state, action))
    where = f"state {state}" + f" at step {stage + 1} of an episode" * (len(truth.values) > 1)
    text = (
        f"In one failing run the agent's value of {where} fell to {number(value)}, where V* is "
        f"{number(truth.values[stage, state])}. "
        f"Of {counted(int((path.states[:-1] == state).sum()), 'earlier visit')} to that state, "
        f"{tries:,} took the best action"
    )
    if luck := path.luck(stage, state, action):
        return Finding(about="bad luck", text=f"{text}, and {luck}.")
    if not tries:
        return Finding(about="untried", text=f"{text}. Look at the value that an untried action starts from.")
    return Finding(
        about="planning",
        text=f"{text}, and its samples averaged to the truth. So the error comes from later states, "
        "from the update or from the planning.",
    )


def _losses(path: _Path) -> Iterator[Finding]:
    truth, length = path.run.scenario.setting.truth, len(path.states)
    losses = truth.gaps[path.stages, path.states, path.actions]
    if not losses.sum() > _NO_GAP:
        return
    late = float(losses[length // 2 :].sum() / losses.sum())
    state = int(np.bincount(path.states, losses).argmax())
    stage = int(np.bincount(path.stages, losses * (path.states == state)).argmax())
    best, here = int(truth.gaps[stage, state].argmin()), (path.states == state) & (path.stages == stage)
    visits, tried = np.flatnonzero(here), np.flatnonzero(here & (path.actions == best))
    counts = ", ".join(
        f"{each:,}" for each in np.bincount(path.actions[here], minlength=truth.mdp.n_actions)[:8]
    )
    text = (
        f"In one failing run, {chance(late)} of the loss comes in the second half of its "
        f"{counted(length, 'step')}. Most is lost in state {state}, where action {best} is best, and "
        f"the actions, in order, are taken {counts} times."
    )
    last = int(tried[-1]) + 1 if len(tried) else 0
    if last < _GIVEN_UP * length < visits[-1] and late > _STILL_LOSING:
        text += f" The agent never takes the best one{f' after step {last:,}' * bool(last)}"
        text += f", when {luck}." if (luck := path.luck(stage, state, best)) else "."
    elif late > _STILL_LOSING:
        text += " Near the end the agent still takes the best one at some visits, and others at the rest."
    yield Finding(about="loss", text=text)
    rises = np.diff(path.measured, prepend=0) > 0
    if (
        path.run.scenario.claim.claim == "pac-mdp"
        and (share := float((losses[rises] <= _NO_GAP).mean())) > 0.5
    ):
        text = (
            f"At {chance(share)} of the steps that count as mistakes the action taken is optimal, so the "
            "value is lost by what the policy may do at other steps."
        )
        yield Finding(about="later steps", text=text)


def _tries_at_start(path: _Path) -> Finding:
    truth, state = path.run.scenario.setting.truth, int(path.states[0])
    told = [
        f"action {action} (gap {number(gap, 3)}) had {counted(len(path.tries(state, action)), 'sample')}"
        + (f", and {luck}" if (luck := path.luck(0, state, action)) else "")
        for action, gap in enumerate(truth.gaps[0, state].tolist()[:4])
    ]
    return Finding(about="samples", text=f"In one failing run, in the first state, {'; '.join(told)}.")
