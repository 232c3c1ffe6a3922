"""Writing the report of one result, or of several together."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from kwikcheck.errors import UsageError
from kwikcheck.reports.formats.files import FIGURE_SUFFIXES, figure_folder
from kwikcheck.reports.formats.html import html_files, page
from kwikcheck.reports.formats.latex import latex_files
from kwikcheck.reports.formats.latex_tables import tabulars
from kwikcheck.reports.formats.markdown import markdown_files
from kwikcheck.reports.layouts.bound import comparison_tables
from kwikcheck.reports.layouts.registry import lay_out, lay_out_together
from kwikcheck.reports.layouts.sweep import sweep_figure, sweep_table
from kwikcheck.results.base import Result
from kwikcheck.results.bound import BoundResult
from kwikcheck.results.files import load
from kwikcheck.runtime.atomic import write_all, write_atomically
from kwikcheck.runtime.outputs import check_outputs, inputs_of, named_files
from kwikcheck.words import printable

Source = Result | str | os.PathLike[str]
_FORMATS = {".html": html_files, ".htm": html_files, ".md": markdown_files, ".tex": latex_files}


def report(results: Source | Iterable[Source], path: str | os.PathLike[str]) -> Path:
    """Write results, or result files, as one report. The suffix of `path` gives its format.

    HTML is one file. Markdown and LaTeX keep their figures in a folder beside it.
    """
    target = report_path(path)
    sources = [results] if isinstance(results, Result | str | os.PathLike) else list(results)
    if not sources:
        raise UsageError("A report needs at least one result.")
    files = named_files(sources)
    inputs = [*files, *(file for source in sources for file in inputs_of(source))]
    check_outputs([target, *figure_paths(target)], inputs)
    opened = [_opened(source) for source in sources]
    try:
        contents = _FORMATS[target.suffix.lower()](lay_out_together(opened), target)
    except (ValueError, LookupError, ArithmeticError, TypeError) as error:
        if not files:
            raise
        # Loading checks each field, but not that they agree, as lists of one length must.
        names = " or ".join(file.name for file in files)
        raise UsageError(f"Cannot report on {names}, which seems damaged ({error}).") from error
    write_all(contents, inputs)
    return target


def report_path(path: str | os.PathLike[str]) -> Path:
    """`path`, if its suffix names a format. Call it before long work, to refuse early."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise UsageError(f"Cannot tell the format of the report {path}: end its name in .html, .md or .tex.")
    return Path(path)


def figure_paths(path: str | os.PathLike[str], other_outputs: Iterable[Path] = ()) -> list[Path]:
    """The first figure of the report at `path`, and those that are files already or among `other_outputs`."""
    target = report_path(path)
    if not (suffix := FIGURE_SUFFIXES.get(target.suffix.lower())):
        return []
    folder, pattern = figure_folder(target), f"figure-*.{suffix}"
    taken = [Path(each) for each in glob.glob(os.path.join(glob.escape(str(folder)), pattern))]
    taken += [folder / other.name for other in other_outputs if other.match(pattern)]
    return sorted({folder / f"figure-1.{suffix}", *taken})


def html(result: Result) -> str:
    """The report of one result, as a whole page."""
    return page(lay_out(result))


def plot(result: BoundResult, path: str | os.PathLike[str]) -> None:
    """Draw a bound's sweep as an image, in the format of the suffix of `path`."""
    from kwikcheck.reports.plots.canvas import render

    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg"):
        raise UsageError(f"Cannot tell the format of the plot {path}: end its name in .png, .pdf or .svg.")
    figure = sweep_figure(result.sweep) if result.sweep else None
    if figure is None:
        raise UsageError("A plot needs a sweep: give one variable a range of values.")
    write_atomically(path, render(figure, suffix))


def latex_tables(result: BoundResult) -> list[str]:
    """A bound's sweep and comparisons, as tables to paste into a paper."""
    tables = [sweep_table(result.sweep)] if result.sweep else []
    return [
        f"% {' '.join(printable(table.caption).split())}\n{source}"
        for table in (*tables, *comparison_tables(result))
        for source in tabulars(table.columns, table.rows)
    ]


def _opened(source: Source) -> Result:
    if isinstance(source, str | os.PathLike):
        return load(source)
    if not isinstance(source, Result):
        raise UsageError(f"A report takes results or their files, not {type(source).__name__}.")
    return source
