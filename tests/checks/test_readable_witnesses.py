"""What a witness says of a run must be what happened in it."""

from pathlib import Path

import numpy as np
import pytest

import kwikcheck
from kwikcheck.checks.agent.claim import resolve
from kwikcheck.checks.agent.sampling import Sampler
from kwikcheck.checks.agent.scenario import Scenario, Setting
from kwikcheck.checks.agent.witness import record
from kwikcheck.checks.engine.sealed import Sealed
from kwikcheck.reports.document import Facts, Table
from kwikcheck.reports.layouts.learner_run import learner_run
from kwikcheck.reports.plots.mdp import graph, moves_of
from kwikcheck.results.traces import WorldRecord
from kwikcheck.worlds.finite.world import FiniteWorld

# Action 0 stays and action 1 moves. Only staying in state 1 pays, so at gamma = 1/2, V* is (1, 2).
WORLD = FiniteWorld.of([[[1, 0], [0, 1]], [[0, 1], [1, 0]]], [[0, 0], [1, 0]])


class LosesHope:
    """It stays in state 0, and its Q-values fall to 0 at its 500th update."""

    def __init__(self, spec):
        self.q, self.updates = np.full((2, 2), 2.0), 0

    def act(self, state):
        return 0

    def update(self, state, action, reward, next_state):
        self.updates += 1
        self.q *= self.updates < 500

    def q_values(self):
        return self.q


class Raises(LosesHope):
    def q_values(self):
        raise NotImplementedError


class MovesIfAsked(LosesHope):
    def act(self, state):
        return int(hasattr(self, "was_asked"))

    def q_values(self):
        self.was_asked = True
        return self.q


def witness_of(agent, statistic="", horizon=None, **claim):
    claim = resolve({}, {"family": "episodic" if horizon else "discounted", **claim})
    setting = Setting(Sealed(WORLD), None if horizon else 0.5, horizon)
    scenario = Scenario(claim, setting, 0.1, 0.1, 1000, 1000, statistic)
    return record(Sampler(scenario, agent), 0, 0, AssertionError)


def test_an_agent_is_shown_as_it_was_at_the_step_that_fails():
    trace = witness_of(LosesHope, claim="optimism").trace
    seen = trace.snapshot
    assert trace.finding.startswith(
        "At step 501 the agent is in state 0. Its greatest Q-value there is 0, and V* is 1."
    )
    assert (seen.visits, seen.q_values, seen.moves) == (
        [[500, 0], [0, 0]],
        [[0, 0], [0, 0]],
        [(0, 0, 0, 500)],
    )
    assert np.allclose(seen.optimal_q, [[0.5, 1], [2, 0.5]])
    assert [(it.step, it.q_before, it.q_after) for it in seen.moments if it.changed_q] == [(500, 2, 0)]


@pytest.mark.parametrize("agent", [Raises, MovesIfAsked])
def test_a_question_that_the_claim_does_not_ask_changes_nothing(agent):
    seen = witness_of(agent, "gaps", horizon=2, claim="pac-mdp", bound="20").trace.snapshot
    assert (seen.visits, seen.q_values) == ([[41, 0], [0, 0]], None)


def test_a_learner_is_shown_with_the_samples_at_its_miss():
    result = kwikcheck.load(Path(__file__).parents[1] / "reports/samples/check.json")
    witness, trace = result.smallest, result.smallest.trace
    trace.states, trace.actions, trace.samples = [0, 1, 0, 0, 0], [0] * 5, [1, 0, 1, 0, 1]
    trace.truths, trace.estimates, trace.deltas = [[0.5, 0.5]] * 5, [[0.25, 0.75]] * 5, [0.1] * 5
    trace.errors, trace.epsilons, trace.misses = [0.5] * 5, [2] * 4 + [0.4999999], [False] * 4 + [True]
    trace.scored = 5, 5
    blocks = learner_run(witness, trace, result.options, listed=True)
    facts = dict(next(each for each in blocks if isinstance(each, Facts)).rows)
    assert "3 samples at this input, and 1 elsewhere" in blocks[0].text
    assert facts["mean of the samples there"] == "(0.3333, 0.6667)"
    assert (facts["its ε"], facts["the error"]) == ("0.4999999", "0.5, which is 1.0000002 times ε")
    inputs = next(each for each in blocks if isinstance(each, Table))
    assert [row[:3] for row in inputs.rows] == [["0", "3", "(0.3333, 0.6667)"], ["1", "1", "(1, 0)"]]


def test_a_picture_merges_just_the_actions_that_do_the_same():
    rows = [(0, action, int(action == 3), 1.0) for action in range(5)] + [(1, a, 1, 1.0) for a in range(5)]
    world = WorldRecord(name="", transitions=rows, rewards=[[0, 0, 0, 0, 1], [0] * 5], bernoulli=[], start=[])
    assert [move.name for move in moves_of(world, [0, 1], ())] == ["a0–2", "a3", "a4", "any"]
    assert "share a label" in graph(world, [0, 1], ()).caption
    assert "share a row" in graph(world, [0], ()).caption  # only a grid has a column for other states
