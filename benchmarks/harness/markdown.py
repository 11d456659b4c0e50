"""Numbers and tables as Markdown that also lines up in a terminal."""

from collections.abc import Iterable, Sequence
from statistics import median

__all__ = ["figure", "spread", "table"]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: Sequence[float]) -> str:
    return f"{figure(median(values))} ({figure(min(values))} to {figure(max(values))})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
