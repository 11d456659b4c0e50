"""Read a journal's delivered packets, newest first and a few at a time, as they first arrived.

No secret is known here, so `***` stands wherever a stored payload refers to one.
"""

import functools
from collections.abc import Iterator, Mapping
from importlib import resources
from operator import itemgetter

import attrs

from pipo_lang.values import Value, read_stored_json
from pipo_runner.dry_run.replay.recording import Recording
from pipo_runner.flow.units import Unit
from pipo_runner.history.reading import Reader
from pipo_runner.journal.hiding import parsed, parsed_source
from pipo_runner.journal.opening import named_queries
from pipo_runner.journal.rows import Row
from pipo_runner.secrets.masking import holds_references

__all__ = ["Delivered", "Past"]

_PAGE_PACKETS = 64
_PAGE_BYTES = 2 << 20
# Retention clears the oldest first, so beyond these there is next to nothing left to find.
_MOST_SKIPPED = 10_000


@attrs.frozen
class Delivered:
    unit: Unit
    recording: Recording
    holds_secret: bool


class Past:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._sql = named_queries(resources.files(__package__) / "queries.sql")
        self._nodes_of = functools.lru_cache(16)(self._read_nodes)
        self.skipped = 0  # so far, because retention has cleared them

    def pages(self, wanted: int) -> Iterator[list[Delivered]]:
        before = 2**63 - 1
        while wanted and self.skipped < _MOST_SKIPPED:
            page, room = [], _PAGE_BYTES
            # One snapshot a page, or the runner's WAL would grow for as long as this runs.
            with self._reader.snapshot(), self._reader.reporting():
                bounds = {"before": before, "most": min(wanted, _PAGE_PACKETS)}
                if not (rows := self._rows("delivered", bounds)):
                    return
                for row in rows:
                    before, trail = row[0], self._rows("trail", {"id": row[1]})
                    if packet := self._packet(row, sorted(trail, key=itemgetter(2))):
                        page.append(packet)
                    else:
                        self.skipped += 1
                    room -= sum(len(step[3]) + len(step[4] or "") for step in trail)
                    if room <= 0:
                        break
            wanted -= len(page)
            yield page

    def _packet(self, row: Row, trail: list[Row]) -> Delivered | None:
        number, id, version, input, trigger, source, received_at, meta = row
        if not trail or not (first := trail[0][4]):
            return None
        data = parsed(first)[0][1]
        unit = Unit(number, id, version, input, trigger, parsed_source(source), received_at, data)
        unit.meta = parsed(meta)
        stored = [source, meta or "", *(step[4] or "" for step in trail)]
        return Delivered(unit, Recording(trail, self._nodes_of), any(map(holds_references, stored)))

    def _read_nodes(self, version: int) -> dict[str, Value]:
        with self._reader.reporting():
            rows = self._rows("nodes", (version,))
        return dict(read_stored_json(rows[0][0] or "{}")) if rows else {}

    def _rows(self, query: str, parameters: Mapping[str, object] | Row) -> list[Row]:
        return self._reader.db.execute(self._sql[query], parameters).fetchall()
