from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    functions: Annotated[
        str,
        typer.Argument(
            metavar="CLASS",
            help="The function class. Give a file with a table of values (a row for each function, a "
            "column for each input), a built-in class (linear, quadratic or glm), or a sampler as "
            "FILE.py:NAME.",
        ),
    ],
    eps: Annotated[float, typer.Option(help="The scale ε at which the dimension is computed.")],
    outputs: Annotated[
        int,
        typer.Option(
            help="For vector-valued functions, the number of adjacent columns that belong to each input."
        ),
    ] = 1,
    header: Annotated[
        bool | None,
        typer.Option(
            help="Whether the first row names the inputs. By default it does, unless it holds only numbers."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="A constant of the class, such as dim=3.")
    ] = None,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also give the dimension as a curve in eps.")
    ] = False,
    cover: Annotated[
        list[float] | None,
        typer.Option(metavar="RADIUS", help="Also give the covering number at this radius."),
    ] = None,
    kolmogorov: Annotated[
        bool, typer.Option("--kolmogorov", help="Also estimate the Kolmogorov dimension.")
    ] = False,
    budget: Annotated[
        str, typer.Option(help="How long to search, as a time (30s) or a number of steps (500000).")
    ] = "30s",
    seed: options.Seed = 0,
    jobs: Annotated[
        int | None, typer.Option(help="The number of worker processes, which share the points of --curve.")
    ] = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Compute the eluder dimension of a class of functions, with a witness sequence of inputs."""
    from kwikcheck.calculators.eluder import eluder

    result = eluder(
        functions,
        eps,
        outputs=outputs,
        header=header,
        settings=options.pairs(settings),
        curve=curve,
        cover=cover or (),
        kolmogorov=kolmogorov,
        budget=budget,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=True,
    )
    options.finish(result, json, report)
