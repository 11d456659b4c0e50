"""The proposals that the journal keeps."""

from pipo_runner.history.reading import Reader
from pipo_runner.history.showing import Screen
from pipo_runner.proposals.quoting import with_messages
from pipo_runner.proposals.records import Record, masked, shown, unknown

__all__ = ["Proposals"]


class Proposals:
    def __init__(self, reader: Reader, screen: Screen) -> None:
        self._reader = reader
        self._screen = screen

    def newest(self, state: str | None, most: int) -> list[Record]:
        rows, latest = self._reader.ask("proposals", state=state, most=most)
        rows.sort(key=lambda row: -row[0])
        return [self._shown(summary, latest) for _, summary in rows]

    def one(self, id: str) -> Record:
        summary, body, latest, messages = self._reader.ask("proposal", id=id)
        if not summary:
            raise unknown(id)
        body["verification"] = with_messages(body["verification"], messages)
        return self._shown(summary | body, latest)

    def _shown(self, record: Record, latest: int) -> Record:
        # Masked again, for a secret that was added since it was stored.
        return shown(masked(record, self._screen.text), latest=latest)
