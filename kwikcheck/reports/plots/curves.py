"""A few named curves on one pair of axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import scale, series_styles

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_FEW_POINTS = 40  # up to here each point has its own marker


def curves(
    caption: str, x_label: str, y_label: str, x: Sequence[float], series: Mapping[str, Sequence[float]]
) -> Figure | None:
    """None if there is nothing to join. Values that are not finite leave gaps."""

    def draw(canvas: "Canvas") -> None:
        from kwikcheck.reports.plots.thinning import extremes  # numpy, which the terminal does without

        axes, drawn = canvas.subplots(), []
        for (label, values), style in zip(series.items(), series_styles(), strict=False):
            kept = extremes(values)
            drawn += (y := [values[i] for i in kept])
            axes.plot(
                [x[i] for i in kept],
                y,
                label=label,
                **style | ({"marker": ""} if len(x) > _FEW_POINTS else {}),
            )
        axes.set(xlabel=x_label, ylabel=y_label, xscale=scale([min(x), max(x)]), yscale=scale(drawn))

    return Figure(caption, draw) if len(x) > 1 else None
