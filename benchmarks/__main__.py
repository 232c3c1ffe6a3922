"""Time kwikcheck beside its peers, one thread each, and print the ratios against the goals."""

import argparse
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks import peers
from benchmarks.environments import measure, python_with
from benchmarks.harness import Case


class Row(NamedTuple):
    job: str
    outcome: str
    peer: str = ""
    peer_figure: str = ""
    our_figure: str = ""
    ratio: str = ""
    goal: str = ""


def compare(name: str, index: int) -> Row:
    comparison = import_module(f"{peers.__name__}.{name}")
    case: Case = comparison.CASES[index]
    ours = measure(Path(sys.executable), name, "ours", index)
    row = Row(case.job, "", our_figure=_figure(ours.figure, case), goal=_goal(case))
    met = case.absolute and case.ratio(ours.figure, case.goal) >= 1
    if hasattr(comparison, "peer"):
        theirs = measure(python_with(comparison.REQUIREMENTS), name, "peer", index)
        row = row._replace(peer=comparison.PEER, peer_figure=_figure(theirs.figure, case))
        if not comparison.agree(ours.answer, theirs.answer):
            return row._replace(outcome="ANSWERS DIFFER")
        if not case.absolute:
            ratio = case.ratio(ours.figure, theirs.figure)
            row, met = row._replace(ratio=f"{ratio:,.1f}×"), ratio >= case.goal
    return row._replace(outcome="met" if met else "MISSED")


def _figure(value: float, case: Case) -> str:
    return f"{value:,.0f} {case.unit}" if value >= 1000 else f"{value:.3g} {case.unit}"


def _goal(case: Case) -> str:
    return _figure(case.goal, case) if case.absolute else f"{case.goal:,g}×"


def run(names: list[str]) -> list[Row]:
    rows = []
    for name in names:
        for index, case in enumerate(import_module(f"{peers.__name__}.{name}").CASES):
            print(f"{name}: {case.job}", file=sys.stderr)
            try:
                rows.append(compare(name, index))
            except subprocess.CalledProcessError as error:
                print(error.stderr, file=sys.stderr)
                rows.append(Row(case.job, "FAILED"))
    return rows


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(peers.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(known)}")
    names = parser.parse_args().names or known
    if strangers := set(names) - set(known):
        parser.error(f"no comparison named {', '.join(sorted(strangers))}; choose from {', '.join(known)}")
    rows = run(names)
    table = Table(*(column.replace("_", " ") for column in Row._fields), box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=240, markup=False).print(table)
    return int(any(row.outcome != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
