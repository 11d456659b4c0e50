"""Write a group of rows to PostgreSQL in one transaction, beside other runners that do the same.

Runners that share a table hold one advisory lock, usually all at once. One that may create or
alter the table holds it alone. So does, for a while, one that has met a deadlock: to sort the
rows by key would prevent those too, but a serial column would no longer show their order.
"""

import time
import zlib
from collections.abc import Sequence

import attrs

from pipo_connectors.capabilities.server import Server
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Announce, Write, Written
from pipo_connectors.postgres.address import address_of
from pipo_connectors.postgres.layout import Layout
from pipo_connectors.postgres.manifest import PostgresSettings
from pipo_connectors.postgres.session import Session
from pipo_connectors.postgres.table import Altered, PostgresTable, provide
from pipo_connectors.tables.writing import Run, Writing

__all__ = ["PostgresOutput"]

_TIMEOUT_MS = 30_000
_TRIES = 3
_ALONE_S = 300
_PIPO = int.from_bytes(b"pipo")  # sets our advisory locks apart from other programs'


class PostgresOutput:
    def __init__(self, settings: PostgresSettings, fields: Sequence[str], *, server: Server):
        self._settings = settings
        self._writing = Writing(settings, fields)
        self._session = Session(address_of(settings, server), _TIMEOUT_MS)
        self._lock = f"({_PIPO}, {zlib.crc32(settings.table.encode()) >> 1})"
        self._layout: Layout | None = None  # as of the last write, if that succeeded
        self._alone_until = 0.0

    def write(self, writes: Sequence[Write], announce: Announce) -> list[Written]:
        key = self._settings.keys[0]
        pairs = zip(self._persist(writes), writes, strict=True)
        return [Written({"changes": changed}, write.record[key]) for changed, write in pairs]

    def close(self) -> None:
        self._session.close()

    def _persist(self, writes: Sequence[Write]) -> list[int]:
        for tries_left in reversed(range(_TRIES)):
            known, self._layout = self._layout, None
            try:
                return self._transact(writes, known)
            except Altered:
                pass
            except StepError as error:
                # A packet is not charged for what we remembered of a table that has changed.
                may_be_stale = known and len(writes) == 1 and error.blames_a_packet
                if is_deadlock := "deadlock" in error.types:
                    self._alone_until = time.monotonic() + _ALONE_S
                if not (tries_left and (may_be_stale or is_deadlock)):
                    raise
        message = f"the columns of {self._settings.table} keep changing"
        raise StepError("timeout", message, hint="set on_error.retry to outlast a migration")

    def _transact(self, writes: Sequence[Write], layout: Layout | None) -> list[int]:
        session, settings, writing = self._session, self._settings, self._writing
        # Which of two different rows was updated first does not show, so those may be regrouped.
        updates = settings.mode == "upsert" and all(write.claim for write in writes)
        runs = writing.runs(writes, in_order=not updates)
        if layout and not all(layout.find(name) for run in runs for name in run.names):
            layout = None
        is_alone = (settings.create and not layout) or time.monotonic() < self._alone_until
        lock = f"select pg_advisory_xact_lock{'' if is_alone else '_shared'}{self._lock}"
        with session.transaction((lock, ()), writes=True):
            layout = layout or provide(session, settings, writing, writes, runs)
            if len(runs) > 1 and settings.mode != "upsert":
                writes = _made_alike(writes, runs, layout)
                runs = writing.runs(writes, in_order=True)
            changes = writing.write(PostgresTable(session, settings, writing, layout), writes, runs)
            session.run(("commit", ()))
        self._layout = layout
        return changes


def _made_alike(writes: Sequence[Write], runs: Sequence[Run], layout: Layout) -> Sequence[Write]:
    """Give NULL to the fields that only some have, if they would get it anyway.

    Otherwise each change of shape takes a statement and a round trip.
    """
    shapes = dict.fromkeys(run.names for run in runs)
    blank = dict.fromkeys(name for names in shapes for name in names)
    optional = set(blank) - set(blank).intersection(*shapes)
    has_twins = len({name.lower() for name in blank}) < len(blank)
    if has_twins or any(layout.column(name).has_default for name in optional):
        return writes
    return [attrs.evolve(write, record=blank | write.record) for write in writes]
