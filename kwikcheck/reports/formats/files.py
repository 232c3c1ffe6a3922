"""The files of a report that keeps its figures in a folder beside it."""

import os
import re
from hashlib import sha256
from pathlib import Path

from kwikcheck.reports.document import Figure

Files = dict[Path, str | bytes]  # in the order of writing
FIGURE_SUFFIXES = {".md": "svg", ".tex": "pdf"}
_LONGEST_STEM = 50


def figure_folder(report: Path) -> Path:
    """Its name needs no quoting in a link, and differs for reports whose names differ."""
    name = re.sub(r"[^\w.-]", "-", report.stem)[:_LONGEST_STEM]
    if name != report.stem:
        name += "-" + sha256(os.fsencode(report.stem)).hexdigest()[:8]
    return report.with_name(f"{name}-figures")


class FigureFolder:
    def __init__(self, report: Path) -> None:
        self.files: Files = {}
        self._folder = figure_folder(report)
        self._suffix = FIGURE_SUFFIXES[report.suffix.lower()]

    def add(self, figure: Figure) -> str:
        """The figure's path, relative to the report."""
        from kwikcheck.reports.plots.canvas import render

        name = f"figure-{len(self.files) + 1}.{self._suffix}"
        self.files[self._folder / name] = render(figure, self._suffix)
        return f"{self._folder.name}/{name}"
