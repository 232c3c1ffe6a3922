"""A few named curves on one pair of axes."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import FEW_POINTS, REFERENCE, scale, series_styles

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

_AXES: tuple[Literal["x", "y"], ...] = ("x", "y")
Curve = tuple[Sequence[float], Sequence[float]]  # x and y


def curves(
    caption: str,
    x_label: str,
    y_label: str,
    series: Mapping[str, Curve],
    slopes: bool = False,
    references: Collection[str] = (),
) -> Figure | None:
    """None if there is nothing to join. `slopes` asks for log-log axes. `references` are drawn in grey."""

    def draw(canvas: "Canvas") -> None:
        import numpy as np  # here, because a bound in the terminal does without it

        from kwikcheck.reports.plots.thinning import extremes

        axes = canvas.subplots(subplot_kw={"xlabel": x_label, "ylabel": y_label})
        drawn = [np.array([x, y], dtype=float)[:, extremes(y)] for x, y in series.values()]
        for label, (x, y), style in zip(series, drawn, series_styles(), strict=False):
            own = style | {"markersize": 4 if len(x) <= FEW_POINTS else 0}
            axes.plot(x, y, label=label, **(REFERENCE if label in references else own))
        for name, values in zip(_AXES, np.hstack(drawn), strict=True):
            chosen = "log" if slopes and values.min() > 0 else scale(values)
            axes.set(**{f"{name}scale": chosen})
            if chosen == "linear" and (values == values.round()).all():
                axes.locator_params(name, integer=True)

    return Figure(caption, draw) if any(len(x) > 1 for x, _ in series.values()) else None
