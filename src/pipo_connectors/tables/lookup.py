"""A transform that gives the rows of a query, on a few connections that its calls share."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, LifoQueue

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.failures import StepError
from pipo_connectors.tables.reading import Asked, Reader, too_much
from pipo_connectors.tables.settings import LookupSettings
from pipo_lang.values import Value, as_text, duration_ms

__all__ = ["Lookup"]

_MOST_CONNECTIONS = 8
_MOST_ROWS = 10_000


class Lookup:
    def __init__(
        self, settings: LookupSettings, reader: Callable[[float], Reader], clock: Clock
    ) -> None:
        """`reader` takes a timeout in ms, and connects only when it is used."""
        self._is_first = settings.first
        self._timeout_ms = max(duration_ms(settings.timeout), 1)
        self._clock = clock
        self._is_closed = False
        self._idle: LifoQueue[Reader] = LifoQueue()
        for _ in range(_MOST_CONNECTIONS):
            self._idle.put(reader(self._timeout_ms))

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        most = 1 if self._is_first else _MOST_ROWS + 1
        asked = Asked(as_text(settings.get("query")), settings.get("params", ()), most)
        rows = await self._clock.in_thread(self._fetch, as_text(settings.get("path")), asked)
        if len(rows) > _MOST_ROWS:
            raise too_much(f"{_MOST_ROWS:,} rows")
        return next(iter(rows), None) if self._is_first else rows

    def close(self) -> None:
        self._is_closed = True
        with suppress(Empty):
            while True:
                self._idle.get_nowait().close()

    def _fetch(self, target: str, asked: Asked) -> list[dict[str, Value]]:
        try:
            reader = self._idle.get(timeout=self._timeout_ms / 1000)
        except Empty:
            message = f"all {_MOST_CONNECTIONS} of this step's connections stayed busy"
            hint = "index the columns that it searches, or raise with.timeout"
            raise StepError("timeout", message, hint=hint) from None
        try:
            return reader.fetch(target, [asked])[0]
        finally:
            self._idle.put(reader)
            if self._is_closed:
                self.close()
