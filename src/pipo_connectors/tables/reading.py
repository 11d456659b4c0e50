"""What checks and lookups ask of a database, through a connection that cannot write."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from pipo_connectors.failures import StepError
from pipo_lang.values import Value

__all__ = ["MOST_BYTES", "Asked", "Reader", "as_row", "too_much"]

MOST_BYTES = 16 << 20


class Asked(NamedTuple):
    sql: str  # the author's
    params: Sequence[Value]
    most_rows: int


class Reader(Protocol):
    """Blocks, and raises `StepError`. One thread uses it at a time."""

    def holds(self, target: str, columns: Sequence[str], rows: list[list[Value]]) -> list[Value]:
        """For each: whether the output's table has a row with these values."""

    def count(self, target: str, queries: Sequence[Asked]) -> list[int]: ...

    def fetch(self, target: str, queries: Sequence[Asked]) -> list[list[dict[str, Value]]]:
        """Each one's rows, which together take at most `MOST_BYTES`."""

    def close(self) -> None: ...


def as_row(columns: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """Of two columns with one name, the first counts."""
    row: dict[str, Value] = {}
    for name, value in columns:
        row.setdefault(name, value)
    return row


def too_much(limit: str = f"{MOST_BYTES >> 20} MiB") -> StepError:
    hint = "select less, with WHERE, LIMIT or fewer columns"
    return StepError("too_large", f"the query gave more than {limit}", hint=hint)
