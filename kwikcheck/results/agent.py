"""The result of checking an agent. Steps are numbered from 1, states and actions from 0."""

from typing import Any, Literal

from kwikcheck.results.base import EXIT_CODES, Data, Result, Verdict
from kwikcheck.results.check import Effort, Evidence, Failure, SubjectRecord


class WorldRecord(Data):
    """A finite MDP."""

    name: str
    transitions: list[tuple[int, int, int, float]]  # state, action, next state, chance
    rewards: list[list[float]]  # means, [state][action]
    bernoulli: list[list[bool]]  # where the reward is a 0/1 draw, and not the mean itself
    start: list[float]
    optimal_values: list[float]  # at an episode's first step; relative values in the average family
    gaps: list[list[float]]  # V* − Q*, likewise


class AgentTrace(Data):
    """One run, at evenly spaced steps and its last. It fails where `measured` passes `limits`."""

    quantity: str  # what `measured` is, such as "mistakes so far"
    steps: list[int]
    states: list[Any]
    actions: list[int]
    rewards: list[float]
    gaps: list[float]  # V* − Q* of the action taken
    measured: list[float]
    limits: list[float]


class AgentWitness(Data):
    """A frozen scenario, its confirming test, and one of its runs."""

    description: str
    steps: int  # of the run shown, which ends where it fails
    stop: int  # the most steps that any run of this scenario takes
    spec: dict[str, Any]
    world: WorldRecord | None  # None for a continuous world; under a prior, the shown run's
    bound: float | None = None
    value_error: float  # of the values that the agent was compared with
    # For a claim in expectation, the evidence's rates are mean regrets as a share of this.
    regret_scale: float | None = None
    evidence: Evidence
    trace: AgentTrace
    counts: dict[str, float] = {}  # other figures of the shown run, by their own names


class Exponent(Data):
    """How the worst mean over a few hard worlds grows with one variable, beside a big-O claim."""

    variable: str  # "steps", "1/eps" or "n_states"
    claimed: float  # the slope of the claimed formula over the same values
    fitted: float
    lower: float
    upper: float
    confidence: float = 0.95
    values: list[float]
    measured: list[float]


class AgentClaimRecord(Data):
    family: str
    claim: str
    over: str = "run"
    bound: str | None = None
    prior: str | None = None
    settings: dict[str, Any] = {}
    heuristic: bool = False


class AgentResult(Result):
    kind: Literal["check-agent"] = "check-agent"
    verdict: Verdict
    summary: str
    agent: SubjectRecord
    claim: AgentClaimRecord | None = None  # None if the agent could not be loaded
    statement: str = ""  # the claim in words
    formula: str = ""  # LaTeX, built by kwikcheck
    source: str = ""
    smallest: AgentWitness | None = None  # only when refuted
    worst: AgentWitness | None = None  # when not refuted, the scenario that came closest
    usage: float | None = None  # how much of the claim `worst` used; over 1 is a failure
    exponents: list[Exponent] = []
    error: Failure | None = None
    covered: dict[str, tuple[float, float]] = {}  # the range of each setting that was really run
    not_tested: list[str] = []
    seed: int
    alpha: float
    effort: Effort
    command: str  # runs this check again

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]
