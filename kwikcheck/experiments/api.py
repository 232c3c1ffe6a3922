"""`kwikcheck.reproduce`."""

import os
from collections import Counter
from pathlib import Path

from kwikcheck.errors import UsageError
from kwikcheck.experiments.judging import CONFIDENCE, RULE
from kwikcheck.experiments.registry import select
from kwikcheck.experiments.runner import Seeds, run_experiment
from kwikcheck.experiments.runs import Runner
from kwikcheck.results.reproduce import ExperimentResult, ReproduceResult
from kwikcheck.runtime.parallel import Pool

FULL_SEEDS, QUICK_SEEDS, TUNING_SEEDS = 20, 3, 3
MOST_SEEDS = 10_000


def reproduce(
    *names: str,
    quick: bool = False,
    n_seeds: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: str | os.PathLike[str] | None = ".kwikcheck-cache",
    progress: bool = True,
) -> ReproduceResult:
    """Repeat the named experiments, or all of them, and judge each claim.

    `quick` uses 3 seeds in place of 20, and skips tuning. Finished runs are kept in the folder
    `cache`, so that the same call resumes after an interruption; None keeps and reuses nothing.
    """
    if n_seeds is None:
        n_seeds = QUICK_SEEDS if quick else FULL_SEEDS
    if not 2 <= n_seeds <= MOST_SEEDS:
        raise UsageError(f"The number of seeds must be between 2 and {MOST_SEEDS:,}, not {n_seeds}.")
    if seed < 0:
        raise UsageError(f"seed must not be negative, as {seed} is.")
    experiments = select(names)
    seeds = Seeds.derive(seed, n_seeds, 0 if quick else TUNING_SEEDS)
    with Pool(jobs, scheduler) as pool:
        runner = Runner(pool, None if cache is None else Path(cache), progress)
        results = [
            run_experiment(experiment, seeds, runner, f"{experiment.name} ({number} of {len(experiments)})")
            for number, experiment in enumerate(experiments, 1)
        ]
    return ReproduceResult(
        summary=_summary(results, n_seeds, quick),
        rule=RULE,
        quick=quick,
        seed=seed,
        n_seeds=n_seeds,
        n_tuning_seeds=len(seeds.tuning),
        confidence=CONFIDENCE,
        experiments=results,
    )


def _summary(results: list[ExperimentResult], n_seeds: int, quick: bool) -> str:
    counts = Counter(finding.outcome for result in results for finding in result.findings)
    summary = (
        f"On {n_seeds} paired seeds: {counts['reproduced']} reproduced, "
        f"{counts['not reproduced']} not reproduced, {counts['unclear']} unclear."
    )
    return summary + (" This was a quick run: nothing was tuned, and intervals are wide." if quick else "")
