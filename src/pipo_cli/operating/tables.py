"""Print rows as aligned columns, the same on a terminal and in a pipe."""

from collections.abc import Collection, Iterable, Sequence

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import counted
from pipo_cli.operating.target import Target
from pipo_lang.values import Value
from pipo_lang.wording import clipped

__all__ = ["show_page", "show_table", "show_withheld"]

_WIDEST_LAST_CELL = 120


def show_table(
    invocation: Invocation,
    headings: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    numeric: Collection[str] = (),
) -> None:
    """Only the last column is ever cut short: the others hold names that get copied."""
    lines = [headings, *([*row[:-1], clipped(row[-1], _WIDEST_LAST_CELL)] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.rjust(width) if heading in numeric else cell.ljust(width)
            for cell, width, heading in zip(line, widths, headings, strict=True)
        )
        invocation.say("  ".join(cells).rstrip())


def show_page(
    target: Target, page: Value, headings: Sequence[str], rows: Sequence[Sequence[str]], noun: str
) -> None:
    invocation = target.invocation
    if not rows:
        invocation.say(f"no {'more ' * bool(page['total'])}{noun}s")
        return
    show_table(invocation, headings, rows, numeric={"ATT", "ATTEMPTS"})
    if page["next"]:
        shown = f"{len(rows):,} of {counted(page['total'], noun)}"
        invocation.say(f"{shown}; for the next, add --after {page['next']}")
    show_withheld(invocation, page)


def show_withheld(invocation: Invocation, result: Value) -> None:
    if why := result.get("withheld"):
        invocation.announce("warning", f"payloads are withheld: {why}", err=True)
