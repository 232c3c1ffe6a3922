"""The whole audit on two workers. No peer does this job."""

import time

from benchmarks.harness import Case, Measurement

CASES = [Case("the whole audit, on two workers", goal=180, absolute=True)]


def ours() -> Measurement:
    from kwikcheck.audit import run

    start = time.perf_counter()
    result = run(jobs=2, progress=False)
    return Measurement(time.perf_counter() - start, len(result.statements))
