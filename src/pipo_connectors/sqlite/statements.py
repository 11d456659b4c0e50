"""Put many rows through one statement.

Python's driver gives up the GIL for each row of `executemany` or of a result, and a busy
event loop is slow to hand it back. So rows go in as one bound VALUES list.
"""

import functools
from collections.abc import Iterator, Sequence
from itertools import chain

__all__ = ["for_rows"]

_MOST_ROWS = 128
_MOST_PARAMETERS = 32_000


def for_rows(
    sql: str, rows: Sequence[Sequence[object]], *, one_by_one: bool = False
) -> Iterator[tuple[str, list[object]]]:
    """Give statements and their parameters that together cover the rows, in order.

    In `sql`, `:rows` stands for a table of them, with `column1`, `column2` and so on. Pass large
    rows `one_by_one`: each cached statement keeps a copy of its last parameters.
    """
    if not rows:
        return
    width = len(rows[0])
    step = 1 if one_by_one else min(_MOST_ROWS, _MOST_PARAMETERS // width // 2)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        # Padding to 1, 2, 3, 4, 6, 8, 12 and so on keeps the prepared statements few and cached.
        grain = max(1 << (len(some) - 1).bit_length() >> 2, 1)
        size = -(-len(some) // grain) * grain
        padding = [0] * ((size - len(some)) * width)
        yield _expanded(sql, width, size), [*chain.from_iterable(some), *padding, len(some)]


@functools.lru_cache(maxsize=128)
def _expanded(sql: str, width: int, size: int) -> str:
    row = f"({','.join('?' * width)})"
    # The last `:rows` is the table; an earlier one could only be part of a quoted name.
    before, _, after = sql.rpartition(":rows")
    return f"{before}(select * from (values {','.join([row] * size)}) limit ?){after}"
