from pathlib import Path
from typing import Annotated

import typer

from kwikcheck.cli import options
from kwikcheck.errors import UsageError


def command(
    name: Annotated[
        str | None,
        typer.Argument(
            help="The name of a bound in the catalogue, or a formula. Leave it out to list the catalogue."
        ),
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[K=V]...",
            help="A value for each variable, such as eps=0.1. To sweep a variable, give a range and a "
            "number of points (eps=0.01..0.5:100), or a list (eps=0.1,0.2).",
        ),
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="WORDS", help="List the entries that mention these words.")
    ] = None,
    solve: Annotated[
        str | None,
        typer.Option(
            metavar="VARIABLE", help="Find the value of this variable at which the bound equals --target."
        ),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NUMBER", help="The value that the bound should reach, for --solve.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OTHER", help="Compare with this entry or formula. Repeat it to compare several."
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            "--label", metavar="TEXT", help="A bound's name in a sweep. Give one for each, in order."
        ),
    ] = None,
    learner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Substitute this learner's mistake bound for B.")
    ] = None,
    function_class: Annotated[
        str | None,
        typer.Option(
            "--class",
            metavar="NAME",
            help="Substitute the dimensions of this function class: finite, linear, quadratic or glm.",
        ),
    ] = None,
    latex: Annotated[
        bool, typer.Option("--latex", help="Print the formula and any tables as LaTeX.")
    ] = False,
    csv: Annotated[Path | None, typer.Option(help="Write every point of a sweep to this file.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw a sweep in this file, which must end in .png, .pdf or .svg.")
    ] = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Evaluate, solve, sweep or compare bounds.

    \b
    Evaluate one:
      kwikcheck bound weissman.samples S=10 eps=0.1 delta=0.05
    Solve for a variable:
      kwikcheck bound weissman.samples S=10 delta=0.05 --solve eps --target 1e6
    Compare several in a figure and a table:
      kwikcheck bound ucbvi.hoeffding-regret S=10 A=4 H=20 delta=0.05 T=1e6..1e16:11 \\
        --compare ucbvi.bernstein-regret --compare ucbvi.textbook-regret \\
        --plot regret.pdf --latex
    """
    if name is None or search is not None:
        from kwikcheck.bounds.listing import as_text

        if any(
            (name, solve, target, compare, labels, learner, function_class, latex, csv, plot, json, report)
        ):
            raise UsageError("Either name a bound, or list them with no option but --search.")
        print(as_text(search or ""))
        return

    from kwikcheck.calculators.bound import bound

    result = bound(
        name,
        options.pairs(values),
        solve=solve,
        target=target,
        compare=compare or (),
        labels=labels or (),
        learner=learner,
        function_class=function_class,
        csv=csv,
    )
    if plot:
        from kwikcheck.reports.api import plot as draw

        draw(result, plot)
    if latex:
        from kwikcheck.reports.api import latex_tables

        print(result.to_latex(), *latex_tables(result), sep="\n\n")
    if json or report or not latex:
        options.finish(result, json, report)
