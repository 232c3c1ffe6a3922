"""A table from rows of named cells."""

from collections.abc import Mapping, Sequence

from kwikcheck.reports.document import Cell, Table


def table_of(rows: Sequence[Mapping[str, Cell]], caption: str = "") -> Table:
    """A column that is empty in every row is left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) for row in rows)]
    return Table(columns, [[row.get(name, "") for name in columns] for row in rows], caption)
