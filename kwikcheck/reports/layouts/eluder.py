"""The eluder dimension of a class."""

from math import nan

from kwikcheck.reports.document import (
    Badge,
    Blocks,
    Bullets,
    Detail,
    Document,
    Facts,
    Paragraph,
    Section,
    Table,
)
from kwikcheck.reports.plots.curves import Curve, curves
from kwikcheck.results.eluder import EluderResult, KolmogorovEstimate
from kwikcheck.words import number, span, value

_STEPS_IN_THE_TERMINAL = 30
_DIGITS = 8  # a gap may pass ε′ by very little


def document(result: EluderResult) -> Document:
    facts = [("dimension", _between(result.dimension, result.upper)), ("ε", number(result.eps))]
    theorems = [[each.quantity, number(each.value), each.name, each.source] for each in result.theorems]
    blocks: Blocks = [
        Detail([Facts(facts)]),
        Bullets(result.notes),
        _witness(result),
        Section(
            "Published upper bounds", [Table(["quantity", "at most", "catalogue entry", "source"], theorems)]
        ),
        _curve(result),
        _covering(result),
    ]
    badge = Badge("exact" if result.exact else "lower bound")
    return Document("Eluder dimension", result.subject, result.summary, blocks, badge)


def _between(lower: int, upper: float | None) -> str:
    return f"at least {lower:,}" if upper is None else span(lower, upper)


def _witness(result: EluderResult) -> Section | Detail:
    steps = result.witness
    rows = [
        [
            str(n),
            step.input_name,
            " and ".join(step.function_names),
            number(step.earlier, _DIGITS),
            number(step.gap, _DIGITS),
        ]
        for n, step in enumerate(steps, 1)
    ]
    places = range(1, len(steps) + 1)
    gaps = {
        "gap at this input": (places, [step.gap for step in steps]),
        "gap at the earlier inputs": (places, [step.earlier for step in steps]),
        "ε′": (places, [result.eps_prime] * len(steps)),
    }
    caption = "The gap at each input is above ε′, and the gap at the inputs before it is not."
    blocks: Blocks = [
        Paragraph(
            "This sequence of inputs shows that the dimension is at least its length. For each input, "
            "two functions of the class differ there by more than ε′ = "
            f"{number(result.eps_prime, _DIGITS)}, although they nearly agree on all the earlier inputs: "
            "the Euclidean norm of their differences on those is at most ε′."
        ),
        curves(caption, "place in the sequence", "gap between the two functions", gaps, references=["ε′"]),
        Table(["step", "input", "functions", "gap at earlier inputs", "gap at this input"], rows),
    ]
    section = Section("Witness sequence", blocks if steps else [])
    return section if len(steps) <= _STEPS_IN_THE_TERMINAL else Detail([section])


def _curve(result: EluderResult) -> Section:
    points = result.curve
    eps = [point.eps for point in points]
    is_exact = all(point.exact for point in points)
    label = "exact dimension" if is_exact else "lower bound, from a witness"
    series: dict[str, Curve] = {label: (eps, [point.dimension for point in points])}
    if not is_exact:
        series["upper bound"] = eps, [nan if point.upper is None else point.upper for point in points]
    rows = [
        [number(point.eps), _between(point.dimension, point.upper), value(point.exact)] for point in points
    ]
    figure = curves("The eluder dimension at each ε.", "scale (ε)", "eluder dimension", series)
    return Section("Dimension against ε", [figure, Table(["ε", "dimension", "exact"], rows)])


def _covering(result: EluderResult) -> Section:
    covers = result.covering
    radii = [each.radius for each in covers]
    series = {
        "upper bound": (radii, [each.upper for each in covers]),
        "lower bound": (radii, [each.lower for each in covers]),
    }
    blocks: Blocks = [
        _kolmogorov(result.kolmogorov) if result.kolmogorov else None,
        curves(
            "The number of balls of each radius that are needed to cover the class.",
            "radius of a ball",
            "covering number",
            series,
        ),
        Table(
            ["radius", "covering number"],
            [[number(each.radius), span(each.lower, each.upper)] for each in covers],
        ),
    ]
    return Section("Covering numbers", blocks)


def _kolmogorov(fit: KolmogorovEstimate) -> Paragraph:
    return Paragraph(
        f"The estimate is {number(fit.slope, 3)}, with standard error {number(fit.standard_error, 2)}, "
        f"fitted over radii {span(*sorted(fit.radii))}.",
        "Kolmogorov dimension.",
    )
