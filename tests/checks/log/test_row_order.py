"""The order that a log's rows are put in, against Python's own sort."""

import itertools

import numpy as np
import pytest

from kwikcheck.errors import UsageError
from kwikcheck.logs.rows import read_log


def csv_of(pairs):
    rows = "".join(f"{run},{step},{place},1\n" for place, (run, step) in enumerate(pairs))
    return f"run,step,error,epsilon\n{rows}"


@pytest.mark.parametrize("dropped", [0, 2])
@pytest.mark.parametrize("steps", [(-1, 0, 1), (1, 2, 40), (0, 0.5, 2)])
@pytest.mark.parametrize("runs", [(7, 8, 9, 10), (0, 3, 4, 90)])
def test_rows_come_in_order_of_step_and_run(write, runs, steps, dropped):
    pairs = np.random.default_rng(0).permutation(list(itertools.product(runs, steps)))[dropped:].tolist()
    log = read_log(write(csv_of(pairs)), exact=True)
    found = zip(log.steps[log.step], log.runs[log.run], log.error, strict=True)
    assert list(found) == sorted((step, run, place) for place, (run, step) in enumerate(pairs))


def test_a_repeated_row_does_not_stand_in_for_a_missing_one(write):
    with pytest.raises(UsageError, match="run 1, step 0 is repeated, in data rows 2 and 3"):
        read_log(write(csv_of([(0, 0), (1, 0), (1, 0), (1, 1)])), exact=True)
