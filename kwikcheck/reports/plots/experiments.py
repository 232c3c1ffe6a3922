"""The charts and maps of the papers' experiments."""

from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import INK, series_styles
from kwikcheck.reports.plots.thinning import extremes
from kwikcheck.results.reproduce import Chart, HeatMaps, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

_PANELS_IN_A_ROW = 4


def chart(data: Chart) -> Figure:
    def draw(canvas: "Canvas") -> None:
        axes = canvas.subplots()
        names = list(dict.fromkeys(x for series in data.series for x in series.x if isinstance(x, str)))
        for index, (series, style) in enumerate(zip(data.series, series_styles(), strict=False)):
            if data.style == "curves":
                _curve(axes, series, style)
            elif names:
                nudge = 0.5 * ((index + 0.5) / len(data.series) - 0.5)
                _points(
                    axes, series, [names.index(str(x)) + nudge for x in series.x], style | {"linestyle": ""}
                )
            else:
                _points(axes, series, series.x, style)
                axes.locator_params(axis="x", integer=all(float(x).is_integer() for x in series.x))
        if names:
            slant: dict[str, Any] = {"rotation": 25, "ha": "right"} if len("".join(names)) > 40 else {}
            axes.set_xticks(range(len(names)), names, **slant)
            axes.set_xlim(-0.5, len(names) - 0.5)
        axes.set(xlabel=data.x_label, ylabel=data.y_label)

    return Figure(data.title, draw, (4.6, 3.5))


def _curve(axes: "Axes", series: Series, style: dict[str, Any]) -> None:
    x, mean, low, high = np.array([series.x, series.mean, series.low, series.high])[:, extremes(series.mean)]
    axes.plot(x, mean, label=series.label, markersize=0, **style)
    axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)


def _points(axes: "Axes", series: Series, x: list[float] | list[str], style: dict[str, Any]) -> None:
    axes.plot(x, series.mean, label=series.label, **style)
    axes.vlines(x, series.low, series.high, color=style["color"], linewidth=1)


def heat_maps(data: HeatMaps) -> Figure:
    columns = min(len(data.panels), _PANELS_IN_A_ROW)
    rows = ceil(len(data.panels) / columns)

    def draw(canvas: "Canvas") -> None:
        low = min(np.min(panel.values) for panel in data.panels)
        high = max(np.max(panel.values) for panel in data.panels)
        for place, panel in enumerate(data.panels, 1):
            axes = canvas.add_subplot(rows, columns, place, title=panel.label, xticks=[0, 1], yticks=[0, 1])
            image = axes.imshow(
                panel.values,
                "cividis",
                vmin=low,
                vmax=high,
                origin="lower",
                extent=(0, 1, 0, 1),
                interpolation="none",
            )
            if panel.points:
                axes.plot(
                    *np.transpose(panel.points), "o", color="white", mec=INK, mew=0.3, ms=2, rasterized=True
                )
            axes.set(xlabel=data.x_label, ylabel=data.y_label, xlim=(0, 1), ylim=(0, 1))
        canvas.colorbar(image, ax=canvas.axes, label=data.value_label, shrink=0.8)

    return Figure(data.title, draw, (9.2 if columns > 1 else 4.6, (3.4 if columns < 3 else 2.7) * rows))
