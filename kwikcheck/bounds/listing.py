"""The catalogue as a list for the terminal, and as the manual's page.

`python -m kwikcheck.bounds.listing > docs/catalogue.md` writes the page.
"""

from itertools import groupby

from kwikcheck.bounds.catalogue import catalogue, search
from kwikcheck.bounds.entry import Entry
from kwikcheck.errors import unknown

_LONGEST_FORMULA = 300
_PREFACE = """# The catalogue of bounds

`python -m kwikcheck.bounds.listing > docs/catalogue.md` generates this page. `kwikcheck bound NAME` shows an
entry's variables, domains and assumptions, and [Bounds](bounds.md) explains each status."""


def as_text(words: str) -> str:
    entries = search(words)
    if not entries:
        raise unknown("topic", words, {name.partition(".")[0] for name in catalogue()})
    width = max(len(entry.name) for entry in entries)
    return "\n".join(f"{entry.name:{width}}  {entry.status:16}  {entry.title}" for entry in entries)


def as_markdown() -> str:
    lines = [_PREFACE]
    for group, entries in groupby(catalogue().values(), key=lambda entry: entry.name.partition(".")[0]):
        lines += [
            "",
            f"## {group}",
            "",
            "| name | what it bounds | formula | status | source |",
            "|---" * 5 + "|",
        ]
        lines += [_row(entry) for entry in entries]
    return "\n".join(lines)


def _row(entry: Entry) -> str:
    parts = [f"{entry.order}({entry.written})" if entry.order else str(entry.written)]
    parts += [f"{name} = {definition}" for name, definition in entry.definitions.items()]
    formula = "<br>".join(
        f"`{part if len(part) <= _LONGEST_FORMULA else part[:40] + ' …'}`" for part in parts
    )
    status = entry.status + (f"; see `{entry.corrected}`" if entry.corrected else "")
    cells = (f"`{entry.name}`", entry.title, formula, status, entry.source)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(as_markdown())
