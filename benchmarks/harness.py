"""What a comparison is made of. Peers' environments import this, so it needs only the standard library.

A module in benchmarks/peers/ defines

    PEER            the peer's name, for the table
    REQUIREMENTS    pip requirements of the peer's own environment
    CASES           a list of Case
    ours(**params) and peer(**params), each returning a Measurement and importing what it needs itself
    agree(ours_answer, peer_answer), which says whether both sides did the job

A comparison with no peer leaves out all but CASES and `ours`, and its goals are absolute.
"""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    figure: float
    answer: Any = None  # numbers, lists, dicts or arrays; `agree` receives arrays as lists


@dataclass(frozen=True)
class Case:
    job: str
    goal: float  # how many times better than the peer, or the figure itself if `absolute`
    params: Mapping[str, Any] = field(default_factory=dict)
    unit: str = "s"
    higher_is_better: bool = False
    absolute: bool = False

    def ratio(self, ours: float, other: float) -> float:
        return ours / other if self.higher_is_better else other / ours


def timed(work: Callable[[], Any], repeats: int = 3, warm_up: Callable[[], Any] | None = None) -> Measurement:
    """Median CPU seconds of `work`, and its answer. One untimed call first leaves compilation out."""
    (warm_up or work)()
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        answer = work()
        seconds.append(time.process_time() - start)
    return Measurement(statistics.median(seconds), answer)
