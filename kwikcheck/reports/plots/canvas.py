"""Turning a figure into the bytes of an image."""

import math
import warnings
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, NullLocator, ScalarFormatter

from kwikcheck.reports.document import Figure
from kwikcheck.reports.plots.marks import GREY, INK
from kwikcheck.words import powers_of_ten

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "legend.columnspacing": 1.2,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "kwikcheck",
    "text.color": INK,
    "text.parse_math": False,  # labels may be users' text
    "text.usetex": False,
}
_PLAIN = 1e-3, 1e5  # an axis that ends between these needs no powers of ten
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def render(figure: Figure, suffix: str) -> bytes:
    """`figure` as "svg", "pdf" or "png". One figure gives the same bytes, whatever the matplotlibrc."""
    image = BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG's reader supplies the fonts
        canvas = Canvas(figure.inches, layout="constrained")
        figure.draw(canvas)
        for axes in canvas.axes:
            _label_ticks(axes.xaxis)
            _label_ticks(axes.yaxis)
        _add_legend(canvas)
        canvas.savefig(image, format=suffix, dpi=130, metadata=_UNDATED.get(suffix))
    return image.getvalue()


def _label_ticks(axis: Axis) -> None:
    """Powers of ten in raised digits, since typesetting mathematics is switched off."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log":
        is_short = high < 100 * low
        is_plain = is_short and _PLAIN[0] <= low and high <= _PLAIN[1]
        axis.set_minor_locator(NullLocator())
        if is_short:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(lambda tick, _: _tick(tick, is_plain))
    elif type(axis.get_major_formatter()) is ScalarFormatter:
        largest = max(-low, high)
        if not _PLAIN[0] < largest < _PLAIN[1] and high - low > largest / 1000:
            axis.set_major_formatter(lambda tick, _: _tick(tick * (abs(tick) > largest * 1e-9) + 0.0, False))


def _tick(value: float, is_plain: bool) -> str:
    if is_plain or not 0 < abs(value) < math.inf:
        return f"{value:,g}"
    mantissa, exponent = f"{value:.5e}".split("e")
    return powers_of_ten(f"{float(mantissa):g}e{int(exponent)}")


def _add_legend(canvas: Canvas) -> None:
    handles, labels = canvas.axes[0].get_legend_handles_labels()
    if labels := [powers_of_ten(label) for label in labels]:
        widths = [len(label) + 6 for label in labels]  # in characters, with the handle
        line = 14 * canvas.get_figwidth()
        columns = len(labels) if sum(widths) <= line else max(int(line / max(widths)), 1)
        canvas.legend(handles, labels, loc="outside upper center", ncols=columns)
