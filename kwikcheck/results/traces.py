"""One run of a witness, step by step. Steps are numbered from 1, states and actions from 0."""

from typing import Annotated, Any, Literal

from pydantic import Field

from kwikcheck.results.base import Data


class Profile(Data):
    """The first output of the truth, for the action last queried, where states have one dimension."""

    states: list[float]
    means: list[float]


class LearnerTrace(Data):
    """An entry for each step. An abstention has no estimate, error 0 and infinite epsilon.

    A huge run has its truths and estimates only at the steps that lead up to `focus`. The rest are empty.
    """

    kind: Literal["learner"] = "learner"
    scored: tuple[int, int]  # the first and last step that count
    states: list[Any]
    actions: list[int]
    deltas: list[float]
    truths: list[list[float]]
    estimates: list[list[float] | None]
    samples: list[Any]  # None where the learner got no sample
    epsilons: list[float]
    errors: list[float]
    misses: list[bool]
    profile: Profile | None = None
    eps: float | None = None  # these two are set for a mistake bound
    mistakes: int | None = None

    @property
    def focus(self) -> int:
        """The index of the scored step whose error is largest beside its epsilon, a miss if there is one.

        For a mistake bound it is the last step.
        """
        if self.eps is not None:
            return len(self.errors) - 1
        scored = range(self.scored[0] - 1, min(self.scored[1], len(self.errors)))
        return max(scored, key=lambda t: (self.misses[t], self.errors[t] / (self.epsilons[t] or 1e-300), -t))


class Moment(Data):
    """One step of an agent. The Q-values are its own, for that stage, state and action."""

    step: int
    stage: int
    state: int
    action: int
    visit: int  # to this state and action, counted from 1
    reward: float
    next_state: int
    q_before: float | None = None
    q_after: float | None = None
    changed_q: bool = False  # at any state and action


class Snapshot(Data):
    """What an agent had seen when its run failed, and what it believed. Tables are [state][action]."""

    steps: int  # that it had learnt from
    stage: int  # of the episode, for which the Q-values are
    state: int | None  # where it stood, if its claim is about each step
    visits: list[list[int]]
    mean_rewards: list[list[float]]
    moves: list[tuple[int, int, int, int]]  # state, action, next state, times
    losses: list[list[float]]  # V* − Q*, summed over the visits
    last_taken: list[list[int]]
    optimal_q: list[list[float]]
    q_values: list[list[float]] | None = None
    stated: dict[str, list[list[float]]] = {}  # "known", "policy", or "certificate" with its true "error"
    values_by_stage: list[tuple[float, float]] = []  # its own and V*, in `state` or at the likeliest start
    moments: list[Moment] = []
    q_changes: tuple[int, int] | None = None  # its Q-values changed after so many of so many last steps


class AgentTrace(Data):
    """Evenly spaced steps, and the last. The run fails where `measured` passes `limits`."""

    kind: Literal["agent"] = "agent"
    quantity: str  # what `measured` is, such as "mistakes so far"
    steps: list[int]
    states: list[Any]
    actions: list[int]
    rewards: list[float]
    gaps: list[float]  # V* − Q* of the action taken
    measured: list[float]
    limits: list[float]
    finding: str = ""  # how the run ended, in words
    snapshot: Snapshot | None = None


class LogTrace(Data):
    """If the run is long, each stretch of it is shown by its step of largest error over epsilon."""

    kind: Literal["log"] = "log"
    run: str
    steps: list[float]
    errors: list[float]
    epsilons: list[float]
    misses: list[bool]


Trace = Annotated[LearnerTrace | AgentTrace | LogTrace, Field(discriminator="kind")]


class WorldRecord(Data):
    """A finite MDP. Its values are left empty where no discount or horizon is known."""

    name: str
    transitions: list[tuple[int, int, int, float]]  # state, action, next state, chance
    rewards: list[list[float]]  # means, [state][action]
    bernoulli: list[list[bool]]  # where the reward is a draw of an end of its range, and not the mean itself
    start: list[float]
    reward_range: tuple[float, float] = (0.0, 1.0)
    noise_sd: float = 0.0  # of Gaussian noise on every reward
    hidden: dict[str, Any] = {}  # what the agent must learn, such as theta; its features are in the spec
    optimal_values: list[float] = []  # at an episode's first step; relative values in the average family
    gaps: list[list[float]] = []  # V* − Q*, likewise
