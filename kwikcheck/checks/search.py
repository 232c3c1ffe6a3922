"""The search, one seeded shard at a time: Hypothesis draws scenarios, climbs on their scores, and shrinks.

Hypothesis chooses genes only. Noise comes from the shard's seed, and is the same for each of its scenarios.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hypothesis import strategies as st
from hypothesis import target

from kwikcheck.checks import betting
from kwikcheck.checks.budget import Meter
from kwikcheck.checks.drawing import Stop, drive
from kwikcheck.checks.shard import OVERWHELMING, Shard, best_of_each_niche
from kwikcheck.checks.target import Genes, Lead, Rungs

_BAND_EDGES = (12, 250)  # short, middling and long runs are searched apart, since their costs differ so
_PILOT_STEPS = 400
_DRAWING_SHARE = 0.65  # of a shard's allowance; the race has the rest
_CLIMB_EXAMPLES = 60


class _Explorer:
    """One shard's search. With parents it climbs from them; without, it ranges widely over the themes."""

    def __init__(self, shard: Shard) -> None:
        self.shard, self.genes, self.rng = shard, shard.target.genes(), random.Random(shard.seed)
        self.meter = Meter(shard.timed, _DRAWING_SHARE * shard.allowance)
        self.leads: dict[tuple[int, ...], Lead] = {}
        self.options: dict[str, Sequence[int]] = {name: range(len(each)) for name, each in self.genes.items()}
        self.options["steps"] = _band(self.genes, shard.band)
        starts = [_rungs(each, self.genes) for each in shard.parents or shard.target.themes() or [{}]]
        if shard.parents:
            self.templates = _variations(starts, self.options, self.rng)
        else:  # a theme that names a length belongs to that length's band
            band = self.options["steps"]
            self.templates = [each for each in starts if each.get("steps", band[0]) in band] or [{}]

    def search(self) -> None:
        stopped, known = False, -1
        while not stopped and len(self.leads) > known:
            known = len(self.leads)
            stopped = self._climb() if self.shard.parents else self._range()

    def _range(self) -> bool:
        # Two bytes a gene: Hypothesis draws bytes evenly, and far faster than as many integers.
        size = 2 * (len(self.genes) + 1)

        def visit(drawn: bytes) -> None:
            numbers = iter(memoryview(drawn).cast("H"))
            self._visit(lambda options: options[next(numbers) % len(options)])

        return drive(st.binary(min_size=size, max_size=size), visit, self.rng.getrandbits(64), 1000)

    def _climb(self) -> bool:
        # Hypothesis favours small numbers. Turning the ladders by a random amount favours nothing.
        turn = self.rng.getrandbits(30)

        def visit(data: st.DataObject) -> None:
            def draw(options: Sequence[Any]) -> Any:
                return options[(data.draw(st.integers(0, len(options) - 1)) + turn) % len(options)]

            target(self._visit(draw).score)

        return drive(st.data(), visit, self.rng.getrandbits(64), _CLIMB_EXAMPLES)

    def _visit(self, draw: Callable[[Sequence[Any]], Any]) -> Lead:
        pinned = draw(self.templates)
        rungs = {name: pinned[name] if name in pinned else draw(self.options[name]) for name in self.genes}
        if (key := tuple(rungs.values())) not in self.leads:
            runs = min(max(_PILOT_STEPS // self.genes["steps"][rungs["steps"]], 1), 4)
            self.leads[key] = _probe(self.shard, self.genes, rungs, self.shard.seed, runs, self.meter)
        if self.meter.exhausted or self.leads[key].evidence > OVERWHELMING:
            raise Stop
        return self.leads[key]


def explore(shard: Shard) -> tuple[list[Lead], list[Lead], Meter]:
    """The few best leads, a bare record of every scenario tried, and the cost."""
    explorer = _Explorer(shard)
    explorer.search()
    leads, meter = list(explorer.leads.values()), explorer.meter
    meter.allowance = shard.allowance
    tried = [Lead(None, lead.allowed, (), lead.usage, lead.tested, covered=lead.covered) for lead in leads]
    return _race(shard, explorer.genes, leads, meter), tried, meter


def shrink(shard: Shard, runs: int) -> tuple[Lead | None, Meter]:
    """The simplest variant of the shard's parent that still gives clear evidence in so many runs."""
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


def _probe(shard: Shard, genes: Genes, rungs: Rungs, seed: int, runs: int, meter: Meter) -> Lead:
    meter.scenarios += 1
    before = meter.spent
    values = {name: genes[name][rung] for name, rung in rungs.items()}
    lead = shard.target.probe(values, seed, runs, meter)
    lead.values_of_genes = values
    lead.rungs, lead.run_cost = rungs, (meter.spent - before) / len(lead.values)
    lead.rescore(
        lead.usage, max(betting.log_wealth(lead.values, lead.allowed), 0.0) if any(lead.values) else 0.0
    )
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
    """The rungs of "steps" in one band. The higher the band, the likelier its longest run."""
    bands: list[list[int]] = [[], [], []]
    for rung, steps in enumerate(genes["steps"]):
        bands[sum(steps > edge for edge in _BAND_EDGES)].append(rung)
    filled = [rungs for rungs in bands if rungs]
    chosen = bands[band] or filled[min(band, len(filled) - 1)]
    return chosen + chosen[-1:] * (band * len(chosen) // 2)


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
    """Each parent with some genes nudged, and a few set free, as are any that do not fit this band."""
    variable = [name for name, rungs in rungs_of.items() if len(rungs) > 1]
    templates = []
    for parent in list(parents) * 8:
        if parent.get("steps") not in rungs_of["steps"] and rng.random() < 0.5:  # the same, at another length
            templates.append({name: rung for name, rung in parent.items() if name != "steps"})
            continue
        free = rng.sample(variable, min(len(variable), rng.choice((1, 2, 3, 4, 7))))
        nudged = {
            name: rung + rng.choice((-3, -1, 1, 3)) * (rng.random() < 0.1) for name, rung in parent.items()
        }
        templates.append({n: r for n, r in nudged.items() if n not in free and r in rungs_of.get(n, ())})
    rng.shuffle(templates)
    return templates
