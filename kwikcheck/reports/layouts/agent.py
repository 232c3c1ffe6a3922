"""The check of an agent."""

from collections import Counter, defaultdict

from kwikcheck.reports import words
from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Cell,
    Detail,
    Document,
    Facts,
    Figure,
    Formula,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.layouts import shared
from kwikcheck.reports.plots.claims import measured_against_bound, rate_against_delta
from kwikcheck.reports.plots.curves import curves
from kwikcheck.reports.plots.mdp import graph
from kwikcheck.results.agent import AgentResult, AgentTrace, AgentWitness, Exponent, WorldRecord

_STATES_DRAWN = 10
_PAIRS_LISTED = 12
_OUTCOMES_LISTED = 3


def document(result: AgentResult) -> Document:
    witnesses = shared.titled_witnesses(result.verdict, result.smallest, result.worst)
    blocks: Blocks = [
        Paragraph(result.statement, "Claim."),
        Formula(result.formula, result.source),
        shared.HEURISTIC if result.claim and result.claim.heuristic else None,
        shared.meaning(result.verdict, result.alpha),
        shared.failure(result.error, result.summary),
        *(_witness(title, witness) for title, witness in witnesses),
        Detail([Section("Margin", _margin(result))]),
        _growth(result.exponents),
        *shared.coverage(result),
        shared.rerun(result),
    ]
    return Document(
        "Check of an agent", shared.title(result.agent), result.summary, blocks, Badge(result.verdict)
    )


def _margin(result: AgentResult) -> Blocks:
    if result.worst is None or result.usage is None:
        return []
    return [
        Paragraph(f"The hardest scenario used {words.chance(result.usage)} of what the claim allows."),
        None if result.worst.regret_scale else rate_against_delta([result.worst.evidence.rate]),
    ]


def _witness(title: str, witness: AgentWitness) -> Section:
    trace = witness.trace
    drawing, listing = _world(witness.world, trace) if witness.world else (None, None)
    reached = f"{words.number(trace.measured[-1])}, against a limit of {words.number(trace.limits[-1])}"
    facts = [
        (trace.quantity, f"{reached}, in the run shown"),
        *_evidence(witness),
        *((name, words.number(amount)) for name, amount in witness.counts.items()),
        ("error of exact values", f"at most {words.number(witness.value_error, 2)}"),
    ]
    blocks: Blocks = [
        Paragraph(witness.description),
        drawing,
        measured_against_bound(trace.quantity, trace.steps, trace.measured, trace.limits),
        Facts(facts, in_brief=2),
        Detail([listing]),
    ]
    return Section(f"{title} ({words.count(witness.steps, 'step')})", blocks)


def _evidence(witness: AgentWitness) -> list[tuple[str, str]]:
    evidence, scale = witness.evidence, witness.regret_scale
    if scale is None:
        return shared.evidence_rows(evidence)
    rate = evidence.rate
    mean, low, high, allowed = (
        words.number(scale * share) for share in (rate.estimate, rate.lower, rate.upper, rate.allowed)
    )
    return [
        ("mean regret", f"{mean} ({low} to {high}), where {allowed} is allowed"),
        ("runs", f"{rate.runs:,}"),
        shared.confidence_row(rate),
        shared.wealth_row(evidence.log_wealth, evidence.alpha),
    ]


def _world(world: WorldRecord, trace: AgentTrace) -> tuple[Figure, Table]:
    """A large world is cut down to where the agent lost most, and then to where it went most."""
    taken = Counter(zip(trace.states, trace.actions, strict=True))
    pairs = [(state, action) for state, gaps in enumerate(world.gaps) for action in range(len(gaps))]
    losses = {(state, action): taken[state, action] * world.gaps[state][action] for state, action in pairs}
    pairs.sort(key=lambda pair: (losses[pair], taken[pair]), reverse=True)
    states = sorted([*dict.fromkeys(state for state, _ in pairs)][:_STATES_DRAWN])
    # In an episode a gap changes with the step, and the world records only the first step's.
    at_a_loss = {(s, a) for s, a, gap in zip(trace.states, trace.actions, trace.gaps, strict=True) if gap > 0}
    return graph(world, states, at_a_loss), _pairs(world, sorted(pairs[:_PAIRS_LISTED]), len(pairs))


def _pairs(world: WorldRecord, pairs: list[tuple[int, int]], total: int) -> Table:
    outcomes = defaultdict(list)
    for state, action, following, chance in sorted(world.transitions, key=lambda row: -row[3]):
        outcomes[state, action].append(f"{following} ({words.chance(chance)})")

    def row(state: int, action: int) -> list[Cell]:
        reward = words.number(world.rewards[state][action]) + (
            " (0 or 1)" if world.bernoulli[state][action] else ""
        )
        values = map(words.number, (world.optimal_values[state], world.gaps[state][action]))
        return [
            str(state),
            str(action),
            reward,
            *values,
            words.listing(outcomes[state, action], _OUTCOMES_LISTED),
        ]

    caption = f"The {len(pairs)} of {total:,} pairs that mattered most." if len(pairs) < total else ""
    columns = ["state", "action", "mean reward", "V*", "V* − Q*", "next state"]
    return Table(columns, [row(*pair) for pair in pairs], caption)


def _growth(exponents: list[Exponent]) -> Section:
    rows = [
        [
            each.variable,
            words.number(each.claimed, 3),
            words.number(each.fitted, 3),
            f"{words.span(each.lower, each.upper)} ({words.chance(each.confidence)})",
        ]
        for each in exponents
    ]
    return Section(
        "Order of growth",
        [Table(["in", "claimed exponent", "fitted", "interval"], rows), *map(_growth_figure, exponents)],
    )


def _growth_figure(exponent: Exponent) -> Figure | None:
    x, y = exponent.values, exponent.measured
    claimed = [y[0] * (value / x[0]) ** exponent.claimed for value in x]
    caption = "The claim gives a slope and no height, so its line starts at the first point."
    return curves(
        caption,
        exponent.variable,
        "worst mean",
        {"measured": (x, y), "claimed slope": (x, claimed)},
        slopes=True,
    )
