"""The numbers behind each chart, heat map and table."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kwikcheck.experiments.design import Columns, Curves, Maps, Sweep
from kwikcheck.experiments.judging import Array, Observed, arm_name, estimate, interval, measured, stacked
from kwikcheck.experiments.runs import Record
from kwikcheck.results.reproduce import Chart, HeatMap, HeatMaps, Series, Table


def curves(display: Curves, observed: Observed) -> Chart:
    series = []
    for name, records in _chosen(observed, display.labels).items():
        values = _trailing_mean(stacked(records, display.name), display.smooth)
        x = records[0].values[display.against] if display.against else range(1, values.shape[1] + 1)
        series.append(_series(name, x, values))
    return _chart(display, series)


def sweep(display: Sweep, observed: Observed) -> Chart:
    series = []
    for label in dict.fromkeys(label for label, _ in observed):
        places = [x for other, x in observed if other == label]
        values = np.column_stack([measured(observed[label, x], display.measure) for x in places])
        series.append(_series(label, places, values))
    return _chart(display, series)


def heat_maps(display: Maps, observed: Observed) -> HeatMaps:
    panels = [
        HeatMap(label=name, values=first.values[display.name], points=first.values.get("points", []))
        for name, (first, *_) in _chosen(observed, display.labels).items()
    ]
    return HeatMaps(
        title=display.title,
        x_label=display.x_label,
        y_label=display.y_label,
        value_label=display.name,
        panels=panels,
    )


def table(display: Columns, observed: Observed) -> Table:
    rows = {
        name: [estimate(measured(records, measure)) for measure in display.columns.values()]
        for name, records in _chosen(observed, ()).items()
    }
    return Table(title=display.title, columns=list(display.columns), rows=rows)


def _chosen(observed: Observed, labels: Sequence[str]) -> dict[str, Sequence[Record]]:
    return {arm_name(*place): runs for place, runs in observed.items() if not labels or place[0] in labels}


def _chart(display: Curves | Sweep, series: list[Series]) -> Chart:
    return Chart(
        title=display.title,
        style="curves" if isinstance(display, Curves) else "points",
        x_label=display.x_label,
        y_label=display.y_label,
        series=series,
    )


def _series(label: str, x: Sequence[Any], values: Array) -> Series:
    mean, low, high = (part.tolist() for part in interval(values))
    return Series(label=label, x=list(x), mean=mean, low=low, high=high)


def _trailing_mean(values: Array, window: int) -> Array:
    ends = range(1, values.shape[1] + 1)
    return np.column_stack([values[:, max(0, end - window) : end].mean(axis=1) for end in ends])
