"""Tables in LaTeX that fit the page, and need only the packages array, booktabs and longtable."""

from collections.abc import Iterator, Sequence

from kwikcheck.reports import document as doc
from kwikcheck.reports.formats.latex_text import ALLOW_BREAK, is_unknown, pieces_of, prose
from kwikcheck.reports.formats.maths import mathml
from kwikcheck.words import SCIENTIFIC

Rows = Sequence[Sequence[doc.Cell]]

# In points, for small type. A width errs on the wide side, so that no line is overfull.
_LINE, _GUTTER = 480, 12
_WIDTHS = dict.fromkeys(" .,:;!'|()[]fijlrt-", 3.7) | dict.fromkeys("abcdeghknopqsuvxyz0123456789/*$", 5.2)
_WIDEST = 9.6
_CAPITAL = 7.6
_UNKNOWN = 50  # a character that is shown as its code point
_MOST_UNBROKEN = 32  # rows
_WRAPPED = r">{\ragged%s\arraybackslash}p{\dimexpr %.3f\linewidth-2\tabcolsep}"


def cell_text(cell: doc.Cell) -> str:
    if isinstance(cell, doc.Symbol) and mathml(cell.latex):
        return f"${cell.latex}$" + (f" ({prose(cell.name)})" if cell.name != cell.latex else "")
    return prose(cell)


def environment(name: str, *lines: str, arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"])


def tabulars(header: Sequence[str], rows: Rows) -> Iterator[str]:
    """One table, or several with the same first column if the columns cannot all stand side by side."""
    whole = [header, *rows] if header else rows
    least = [_narrowest(column) for column in zip(*whole, strict=True)]
    groups = [[0]]
    for index in range(1, len(least)):
        if len(groups[-1]) > 1 and sum(least[each] for each in (*groups[-1], index)) > _LINE:
            groups.append([0])
        groups[-1].append(index)
    for group in groups:
        yield _table(header and [header[i] for i in group], [[row[i] for i in group] for row in rows])


def _table(header: Sequence[str], rows: Rows) -> str:
    """A short one is a tabular, which also works in a float and on a page of two columns."""
    columns = list(zip(*([header, *rows] if header else rows), strict=True))
    natural = [max(_width(_as_shown(cell)) for cell in column) + _GUTTER for column in columns]
    is_numeric = doc.numeric_columns(rows) if header else [False] * len(columns)
    if sum(natural) <= _LINE:
        layout = "".join("r" if each else "l" for each in is_numeric)
    else:
        shares = _shares(natural, [_narrowest(column) for column in columns])
        layout = "".join(
            _WRAPPED % (("right", "left")[it], share) for it, share in zip(is_numeric, shares, strict=True)
        )
    is_short = len(rows) <= _MOST_UNBROKEN and all(
        sum(_width(_as_shown(cell)) for cell in row) <= _LINE for row in rows
    )
    lines = [" & ".join(map(cell_text, row)) + r" \\" for row in rows]
    if header:
        head = " & ".join(map(cell_text, header)) + r" \\"
        lines = [r"\toprule", head, r"\midrule" + r"\endhead" * (not is_short), *lines, r"\bottomrule"]
    if sum(natural) <= _LINE:
        lines = [line.replace(ALLOW_BREAK, "") for line in lines]
    if is_short:
        return environment("tabular", *lines, arguments=f"{{{layout}}}")
    return environment("longtable", *lines, arguments=f"[l]{{{layout}}}")


def _shares(natural: Sequence[float], least: Sequence[float]) -> list[float]:
    """Each column gets its longest word, and those of longer texts share the rest."""
    wanted = [max(full - word, 0) ** 0.8 for full, word in zip(natural, least, strict=True)]
    spare = max(_LINE - sum(least), 0) / (sum(wanted) or 1)
    widths = [word + spare * want for word, want in zip(least, wanted, strict=True)]
    return [0.99 * width / sum(widths) for width in widths]


def _narrowest(column: Sequence[doc.Cell]) -> float:
    pieces = (piece for cell in column for word in _as_shown(cell).split() for piece in pieces_of(word))
    return max(map(_width, pieces), default=0) + _GUTTER


def _as_shown(cell: doc.Cell) -> str:
    """Text as wide as the cell will be."""
    return f"WW ({cell})" if isinstance(cell, doc.Symbol) else SCIENTIFIC.sub(r"\1W010\2\3", str(cell))


def _width(text: str) -> float:
    return sum(_WIDTHS.get(each) or _rare_width(each) for each in text)


def _rare_width(character: str) -> float:
    if is_unknown(character):
        return _UNKNOWN
    return _CAPITAL if character.isascii() and character not in "MWm" else _WIDEST
