"""The search, one seeded shard at a time: Hypothesis draws scenarios, climbs on their scores, and shrinks.

Hypothesis chooses genes only. Noise comes from the shard's seed, and is the same for each of its scenarios.
"""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kwikcheck.checks import betting
from kwikcheck.checks.budget import RUN_OVERHEAD, SCENARIO_OVERHEAD, Meter
from kwikcheck.checks.target import Genes, Lead, Rungs, Target

OVERWHELMING = 12.0  # evidence, in nats, at which searching on would be a waste
_BAND_EDGES = (12, 250)  # short, middling and long runs are searched apart, since their costs differ so
_PILOT_STEPS = 400
_QUICK_STEP = 2e-5  # seconds


@dataclass(frozen=True)
class Shard:
    target: Target
    seed: int
    timed: bool
    allowance: float
    pace: float  # what one step costs
    band: int = 0
    parents: Sequence[
        Mapping[str, Any]
    ] = ()  # earlier leads to vary; with none, the target's themes are drawn


def explore(shard: Shard) -> tuple[list[Lead], list[Lead], Meter]:
    """The few best leads, a bare record of every scenario tried, and the cost."""
    from hypothesis import strategies as st
    from hypothesis import target

    from kwikcheck.checks.drawing import Stop, drive

    genes, rng = shard.target.genes(), random.Random(shard.seed)
    meter = Meter(shard.timed, 0.6 * shard.allowance)
    rungs_of = {name: range(len(ladder)) for name, ladder in genes.items()} | {
        "steps": _band(genes, shard.band)
    }
    parents = [_rungs(parent, genes) for parent in shard.parents]
    templates = _variations(parents, rungs_of, rng) or [
        _rungs(each, genes) for each in shard.target.themes() or [{}]
    ]
    leads: dict[tuple[int, ...], Lead] = {}
    typical = genes["steps"][rungs_of["steps"][len(rungs_of["steps"]) // 2]]
    overhead = (SCENARIO_OVERHEAD + 4 * RUN_OVERHEAD) * (_QUICK_STEP if shard.timed else 1)
    examples = meter.allowance / (_pilot_runs(typical) * typical * shard.pace + overhead)

    def climb(data: st.DataObject) -> None:
        # Hypothesis favours small numbers. Turning each ladder makes the shards differ, and favours nothing.
        def draw(name: str, options: Sequence[Any]) -> Any:
            return options[(data.draw(st.integers(0, len(options) - 1)) + turns[name]) % len(options)]

        pinned = draw("", templates)
        rungs = {name: pinned[name] if name in pinned else draw(name, rungs_of[name]) for name in genes}
        if (key := tuple(rungs.values())) not in leads:
            leads[key] = _probe(
                shard, genes, rungs, shard.seed, _pilot_runs(genes["steps"][rungs["steps"]]), meter
            )
        if meter.exhausted or leads[key].evidence > OVERWHELMING:
            raise Stop
        target(leads[key].score)

    stopped, known = False, -1
    while not stopped and len(leads) > known:
        known, turns = len(leads), {name: rng.randrange(1 << 30) for name in ["", *genes]}
        stopped = drive(st.data(), climb, rng.getrandbits(64), int(min(max(examples, 12), 300)))
    meter.allowance = shard.allowance
    tried = [
        Lead(None, lead.allowed, (), lead.usage, lead.tested, covered=lead.covered) for lead in leads.values()
    ]
    return _race(shard, genes, list(leads.values()), meter), tried, meter


def shrink(task: tuple[Shard, int]) -> tuple[Lead | None, Meter]:
    """The simplest variant of the shard's parent that still gives clear evidence in so many runs."""
    from hypothesis import strategies as st

    from kwikcheck.checks.drawing import Stop, drive

    shard, runs = task
    genes, meter = shard.target.genes(), Meter(shard.timed, shard.allowance)
    start = _rungs(shard.parents[0], genes)
    names = sorted((name for name in genes if start[name]), key=lambda name: name != "steps")
    fails = {tuple(start[name] for name in names): True}
    found: dict[tuple[int, ...], Lead] = {}

    def holds(limits: bytes) -> None:
        # Random bytes mostly exceed the parent's rungs, so Hypothesis soon draws it, and shrinks that.
        key = tuple(min(limit, start[name]) for name, limit in zip(names, limits, strict=True))
        if key not in fails:
            if meter.exhausted:
                raise Stop
            lead = _probe(shard, genes, start | dict(zip(names, key, strict=True)), shard.seed, runs, meter)
            fails[key] = lead.evidence > 3
            if fails[key]:
                found[key] = lead
        assert not fails[key]

    drive(st.binary(min_size=len(names), max_size=len(names)), holds, shard.seed, 50)
    return (found[min(found)] if found else None), meter


def best_of_each_niche(leads: Sequence[Lead]) -> list[Lead]:
    """All of them by falling score, but with no niche's second before every niche's first."""
    seen: set[Any] = set()
    firsts, rest = [], []
    for lead in sorted(leads, key=lambda lead: -lead.score):
        if lead.niche in seen or not lead.tested:
            rest.append(lead)
        else:
            firsts.append(lead)
            seen.add(lead.niche)
    return firsts + rest


def _pilot_runs(steps: int) -> int:
    return min(max(_PILOT_STEPS // steps, 1), 4)


def _probe(shard: Shard, genes: Genes, rungs: Rungs, seed: int, runs: int, meter: Meter) -> Lead:
    meter.scenarios += 1
    before = meter.spent
    values = {name: genes[name][rung] for name, rung in rungs.items()}
    lead = shard.target.probe(values, seed, runs, meter)
    lead.values_of_genes = values
    lead.rungs, lead.run_cost = rungs, (meter.spent - before) / len(lead.values)
    lead.evidence = max(betting.log_wealth(lead.values, lead.allowed), 0.0) if any(lead.values) else 0.0
    closeness = math.log(min(max(lead.usage, 1e-9), 2))
    lead.score = closeness + math.log1p(lead.evidence) - (0 if lead.tested else 30)
    return lead


def _race(shard: Shard, genes: Genes, leads: list[Lead], meter: Meter) -> list[Lead]:
    """A high score is partly luck, so the best get more runs on other seeds, and their number is halved."""
    field = best_of_each_niche(leads)
    for heat, places in enumerate((6, 3, 2, 1), 1):
        field = field[:places]
        for place, lead in enumerate(field):
            if meter.exhausted or field[0].evidence > OVERWHELMING:
                return field[: max(place, 2)]
            field[place] = _probe(shard, genes, lead.rungs, shard.seed + heat, 3 * len(lead.values), meter)
            field[place].score = (3 * field[place].score + lead.score) / 4
        field.sort(key=lambda lead: -lead.score)
    return field


def _band(genes: Genes, band: int) -> Sequence[int]:
    """The rungs of "steps" in one band. The longest run is as likely as all the others in its band."""
    bands: list[list[int]] = [[], [], []]
    for rung, steps in enumerate(genes["steps"]):
        bands[sum(steps > edge for edge in _BAND_EDGES)].append(rung)
    filled = [rungs for rungs in bands if rungs]
    chosen = bands[band] or filled[min(band, len(filled) - 1)]
    return chosen + chosen[-1:] * len(chosen) if band == 2 else chosen


def _rungs(values: Mapping[str, Any], genes: Genes) -> Rungs:
    """A value that its gene lacks is left out. `min` and `max` stand for the ends of a ladder."""
    rungs = {}
    for name, value in values.items():
        ladder = list(genes.get(name, ()))
        wanted = value(ladder) if ladder and (value is min or value is max) else value
        if wanted in ladder:
            rungs[name] = ladder.index(wanted)
    return rungs


def _variations(
    parents: Sequence[Rungs], rungs_of: dict[str, Sequence[int]], rng: random.Random
) -> list[Rungs]:
    """Each parent with a few genes set free, and with any that do not fit this band or target."""
    variable = [name for name, rungs in rungs_of.items() if len(rungs) > 1]
    templates = []
    for parent in list(parents) * 8:
        free = rng.sample(variable, min(len(variable), rng.choice((1, 2, 3, 5))))
        templates.append({n: r for n, r in parent.items() if n not in free and r in rungs_of.get(n, ())})
    rng.shuffle(templates)
    return templates
