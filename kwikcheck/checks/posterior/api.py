"""`kwikcheck.check_psrl`."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from time import time
from typing import Any, get_args

import numpy as np

from kwikcheck.bounds.reading import parse_formula
from kwikcheck.checks.engine.in_process import ThisProcess
from kwikcheck.checks.posterior import regret, sets
from kwikcheck.checks.posterior.study import Study
from kwikcheck.errors import UsageError, unknown
from kwikcheck.logs.posterior import RADIUS, AgentFactory, Log, check_sizes, factory_of, run_psrl, system_of
from kwikcheck.results.base import Verdict, overall
from kwikcheck.results.check import Chart, CheckResult, Effort, Part, SubjectRecord
from kwikcheck.results.encoding import decode, encode
from kwikcheck.runtime.parallel import Pool
from kwikcheck.worlds.systems.system import System

LINKS = {
    "coverage": sets.coverage,
    "width-count": sets.width_count,
    "width-sum": sets.width_sum,
    "sampling-identity": regret.sampling_identity,
    "lipschitz": regret.lipschitz,
    "regret": regret.theorem,
}
FORMULAS = {
    "coverage": RADIUS,
    "width-count": "osband.width-count",
    "width-sum": "osband.width-sum-corrected",
    "regret": "osband.regret",
}
_POINTS = 200
_TERMS = ("regret", "optimal less imagined", "Bellman error", "martingale")


def check_psrl(
    system: str | System = "finite",
    agent: str | AgentFactory = "psrl",
    *,
    links: Sequence[str] | None = None,
    formulas: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
    runs: int = 100,
    episodes: int = 100,
    delta: float = 0.05,
    alpha: float = 1e-6,
    seed: int = 0,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> CheckResult:
    """Check each link of the proof that posterior sampling has low regret, on independent runs.

    `agent` is "psrl", "ucrl-eluder", or a callable (system, rng) whose result has `choose` and `update`.
    `formulas` replaces what a link claims. With `jobs=1` and no `scheduler` the runs stay in this process.
    """
    began, system_name = time(), system if isinstance(system, str) else None
    system, factory = system_of(system, settings), factory_of(agent)
    check_sizes(system, runs, episodes, delta)
    if not 0 < alpha < 1:
        raise UsageError(f"alpha must be above 0 and below 1, not {alpha}.")
    claimed = FORMULAS | {"lipschitz": system.lipschitz_formula}
    for name, formula in (formulas or {}).items():
        if name not in claimed:
            raise unknown("link with a formula", name, claimed)
        claimed[name] = str(formula)
        parse_formula(claimed[name])  # so that a slip shows before the runs
    names = _chosen_links(links, factory)

    def run(number: int) -> Log:
        return run_psrl(
            system, factory, episodes=episodes, radius=claimed["coverage"], delta=delta, seed=[seed, number]
        )

    with ThisProcess() if jobs == 1 and not scheduler else Pool(jobs, scheduler) as pool:
        logs = list(pool.map(run, range(runs)))
    study = Study(system, logs, claimed, delta, alpha / len(names), seed)
    found = [link for name in names for link in LINKS[name](study)]
    if not found:
        raise UsageError(f"Nothing to check: {', '.join(names)} concerns a class that this system knows.")
    agent_name = agent if isinstance(agent, str) else getattr(agent, "__name__", "agent")
    asked = {"system": system_name, "links": names, "formulas": claimed, "settings": dict(settings or {})}
    split, steps = _split(study), runs * study.steps
    totals = {f"mean total: {term}": values[-1] for term, (_, values) in split.curves.items()}
    return CheckResult(
        kind="check-psrl",
        verdict=overall([link.verdict for link in found]),
        summary=_summary(found),
        subject=SubjectRecord(
            name=f"{agent_name} on the {system.name} system",
            reference=agent if isinstance(agent, str) else None,
        ),
        options=encode(asked | {"runs": runs, "episodes": episodes, "delta": delta}),
        parts=found,
        facts={"runs": int(runs), "steps of each": study.steps, "δ": delta, **totals},
        charts=[split],
        seed=seed,
        alpha=alpha,
        effort=Effort(
            budget=str(steps), seconds=round(time() - began, 3), steps=steps, runs=runs, scenarios=1
        ),
    )


def replay_psrl(
    stored: CheckResult, agent: Any, system: Any, jobs: int | None, scheduler: str | None = None
) -> CheckResult:
    """The same runs again. A result holds only names, so your own agent or system must be passed in."""
    workers = {"jobs": jobs or 1, "scheduler": scheduler}
    if stored.written_as:
        return _replay_of_format_1(stored, agent, system, workers)
    options = decode(stored.options)
    given = {"agent": agent or stored.subject.reference, "system": system or options["system"]}
    if None in given.values():
        raise UsageError(
            "That check had an agent or a system of your own. Pass it in: "
            "kwikcheck.replay(result, agent, family=system)."
        )
    return check_psrl(**options | given | workers | {"seed": stored.seed, "alpha": stored.alpha})


def _replay_of_format_1(stored: CheckResult, agent: Any, system: Any, workers: dict[str, Any]) -> CheckResult:
    """It holds no formulas or settings, so the defaults are tried. They must repeat its claims and runs."""
    system = system or stored.options["system"]
    again = check_psrl(
        system,
        agent or stored.subject.name.split(" on the ")[0],
        links=[link.name for link in stored.parts],
        runs=int(stored.facts["runs"]),
        episodes=max(int(stored.facts["steps of each"]) // system_of(system, None).horizon, 1),
        delta=stored.options["delta"],
        alpha=stored.alpha or 1e-6,
        seed=stored.seed or 0,
        **workers,
    )
    before, now = (np.array([each.facts[name] for name in stored.facts]) for each in (stored, again))
    is_same_run = agent or np.allclose(before, now)
    formulas = decode(again.options)["formulas"]
    is_same_claim = all(
        re.search(rf"(most|radius|=) {re.escape(formulas[link.name])}(\.$| [a-z])", link.claim)
        for link in stored.parts
        if link.name in formulas
    )
    if not (is_same_run and is_same_claim):
        raise UsageError(
            "That check had formulas or settings of its own, which its result does not hold. "
            "Call check_psrl again with them."
        )
    return again


def _chosen_links(links: Sequence[str] | None, factory: AgentFactory) -> list[str]:
    """By default, the links that rest on sampling are left out for an agent that says it does not sample."""
    if not links:
        samples = getattr(
            factory.func if isinstance(factory, partial) else factory, "samples_posterior", True
        )
        return [name for name in LINKS if samples or name not in ("sampling-identity", "regret")]
    names = list(dict.fromkeys([links] if isinstance(links, str) else links))
    for name in names:
        if name not in LINKS:
            raise unknown("link", name, LINKS)
    return names


def _summary(links: list[Part]) -> str:
    sentences = []
    for verdict in get_args(Verdict):
        names = [link.title for link in links if link.verdict == verdict]
        if names:
            sentences.append(f"{verdict.replace('_', ' ').capitalize()}: {', '.join(names)}.")
    return " ".join(sentences)


def _split(study: Study) -> Chart:
    terms = [
        (log.regret, log.optimal - log.imagined, log.bellman_error.sum(axis=1), log.martingale.sum(axis=1))
        for log in study.logs
    ]
    totals = np.mean(terms, axis=0).cumsum(axis=1)
    shown = np.unique(np.linspace(0, totals.shape[1] - 1, _POINTS).round().astype(int))
    steps = ((shown + 1) * study.system.horizon).tolist()
    return Chart(
        caption="Mean regret, and the three terms that sum to it.",
        x_label="step",
        y_label="total",
        curves={
            term: (steps, values) for term, values in zip(_TERMS, totals[:, shown].tolist(), strict=True)
        },
    )
