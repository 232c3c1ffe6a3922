"""Runs that equal one another: copies made by one seed, or independent runs of a coarse-valued learner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwikcheck.logs.rows import Flags, Log

_FEW_OUTCOMES = 10
_TELLING_CHANGES = 10  # a run whose error changes this often is too detailed to recur by chance
_ROWS_A_PASS = 1 << 20
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    originals: Flags  # for each run, whether it counts: one of each set of copies does
    evident: bool  # chance is an unlikely cause


def find_copies(log: Log) -> Copies | None:
    """None if no two runs are equal."""
    _, firsts, counts = np.unique(_fingerprints(log), return_index=True, return_counts=True)
    if len(firsts) == log.n_runs:
        return None
    repeated_misses = np.isin(firsts, log.run[log.miss]) & (counts > 1)
    commonest = firsts[(counts * repeated_misses if repeated_misses.any() else counts).argmax()]
    errors = log.error[log.run == commonest]
    changes = np.count_nonzero(errors[1:] != errors[:-1])
    outcomes = np.unique(log.error)
    equally_often = bool(counts.min() == counts.max())
    originals = np.zeros(log.n_runs, bool)
    originals[firsts] = True
    if changes >= _TELLING_CHANGES and not equally_often and len(outcomes) <= _FEW_OUTCOMES:
        originals |= ~np.isin(np.arange(log.n_runs), log.run[log.miss])  # good runs are alike by nature
    evident = changes >= _TELLING_CHANGES or (equally_often and len(outcomes) > 1)
    return None if originals.all() else Copies(originals, bool(evident))


def _fingerprints(log: Log) -> NDArray[np.uint64]:
    """A 64-bit hash of each run's steps, errors and epsilons."""
    totals = np.zeros(log.n_runs, np.uint64)
    for start in range(0, len(log.run), _ROWS_A_PASS):
        rows = slice(start, start + _ROWS_A_PASS)
        hashes = _scrambled(log.step[rows].astype(np.uint64) + np.uint64(1))
        for column in (log.error, log.epsilon):
            hashes = _scrambled(hashes ^ column[rows].view(np.uint64))
        np.add.at(totals, log.run[rows], hashes)
    return totals


def _scrambled(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(32))) * _ODD_MULTIPLIER
    return bits ^ (bits >> np.uint64(32))
