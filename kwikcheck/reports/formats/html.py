"""One HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from kwikcheck.reports.document import Document, Figure, numeric_columns, shown
from kwikcheck.reports.formats.files import Files
from kwikcheck.reports.formats.maths import mathml
from kwikcheck.words import powers_of_ten, printable


def html_files(document: Document, path: Path) -> Files:
    return {path: page(document)}


def page(document: Document) -> str:
    return printable(_template().render(document=document))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        shown=shown,
        numeric_columns=numeric_columns,
        powers_of_ten=powers_of_ten,
        mathml=mathml,
        data_url=_data_url,
        kind=lambda block: type(block).__name__,
    )
    return environment.get_template("report.html")


def _data_url(figure: Figure) -> str:
    from kwikcheck.reports.plots.canvas import render

    return "data:image/svg+xml;base64," + b64encode(render(figure, "svg")).decode()
