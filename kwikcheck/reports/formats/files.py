"""The files of a report that keeps its figures in a folder beside it."""

import re
from pathlib import Path

from kwikcheck.reports.document import Figure

Files = dict[Path, str | bytes]  # in the order of writing


class FigureFolder:
    def __init__(self, report: Path, suffix: str) -> None:
        self.files: Files = {}
        self._beside = report.parent
        self._name = re.sub(r"[^\w.-]", "-", report.stem) + "-figures"  # needs no quoting in a link
        self._suffix = suffix

    def add(self, figure: Figure) -> str:
        """The figure's path, relative to the report."""
        from kwikcheck.reports.plots.canvas import render

        link = f"{self._name}/figure-{len(self.files) + 1}.{self._suffix}"
        self.files[self._beside / link] = render(figure, self._suffix)
        return link
