from typing import Annotated

import typer

from kwikcheck.cli import options


def command(
    functions: Annotated[
        str,
        typer.Argument(
            metavar="CLASS",
            help="A table (rows are functions, columns are inputs); linear, quadratic or glm; "
            "or a sampler as FILE.py:NAME.",
        ),
    ],
    eps: Annotated[float, typer.Option(help="The scale: gaps must pass it.")],
    outputs: Annotated[int, typer.Option(help="Adjacent columns that make up one input's vector.")] = 1,
    header: Annotated[
        bool | None,
        typer.Option(help="Whether the first row names the inputs. Default: unless it is all numbers."),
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
    budget: Annotated[str, typer.Option(help="Seconds (30s) or search steps (500000).")] = "30s",
    seed: options.Seed = 0,
    jobs: Annotated[
        int | None, typer.Option(help="Worker processes, which search the points of --curve side by side.")
    ] = None,
    scheduler: options.Scheduler = None,
    json: options.Json = None,
    report: options.Report = None,
) -> None:
    """Compute the eluder dimension of a class of functions, with a witness."""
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
