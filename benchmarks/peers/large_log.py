"""`kwikcheck check-log` from the shell on ten million rows: wall-clock seconds and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Case, Measurement

LOGS = {  # runs, the chance of a miss, the file's suffix
    "CSV, 10⁴ runs, 4% misses": (10**4, 0.04, "csv"),
    "Parquet, 10² runs, 90% misses": (10**2, 0.9, "parquet"),
    "CSV, 10⁶ runs, 6% misses": (10**6, 0.06, "csv"),
}
CASES = [
    Case(f"check-log, 10⁷ rows: {log}", goal, {"log": log, "unit": unit}, unit, absolute=True)
    for log in LOGS
    for goal, unit in ((10, "s"), (1000, "MB"))
]
ROWS = 10**7


def ours(log: str, unit: str) -> Measurement:
    import duckdb

    runs, rate, suffix = LOGS[log]
    steps = ROWS // runs
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"log.{suffix}"
        duckdb.sql(
            f"COPY (SELECT i // {steps} AS run, i % {steps} + 1 AS step, (hash(i) % 1000000) / 1e6 AS error, "
            f"{0.999999 - rate:.6f}::DOUBLE AS epsilon, 0.05::DOUBLE AS delta "
            f"FROM range({ROWS}) t(i)) TO '{file}'"
        )
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "kwikcheck", "check-log", file])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != int(rate > 0.05):
        raise RuntimeError("check-log gave the wrong verdict.")
    return Measurement(seconds if unit == "s" else usage.ru_maxrss * 1024 / 1e6)
