"""A progress bar on standard error, shown only in a terminal or in a notebook that has ipywidgets."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Protocol


class Advance(Protocol):
    def __call__(self, done: float, note: str = "") -> None: ...


@contextmanager
def progress_bar(label: str, total: float, enabled: bool = True) -> Iterator[Advance]:
    # Imported here, since every worker imports this module and none shows a bar.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    visible = enabled and (find_spec("ipywidgets") is not None if console.is_jupyter else console.is_terminal)
    if not visible:
        yield lambda done, note="": None
        return
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(label, total=total, note="")
        yield lambda done, note="": bar.update(task, completed=done, note=note)
