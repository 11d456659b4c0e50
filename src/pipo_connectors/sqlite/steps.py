"""The `sqlite` tap and lookup."""

from functools import partial

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.output_tap import OutputTap
from pipo_connectors.sqlite.manifest import SqliteLookupSettings, SqliteSettings
from pipo_connectors.sqlite.output import SqliteOutput
from pipo_connectors.sqlite.reader import LookupReader
from pipo_connectors.tables.lookup import Lookup

__all__ = ["lookup", "tap"]


def tap(settings: SqliteSettings, *, folder: Folder, clock: Clock) -> OutputTap:
    return OutputTap(SqliteOutput(settings, (), folder=folder), clock)


def lookup(settings: SqliteLookupSettings, *, folder: Folder, clock: Clock) -> Lookup:
    return Lookup(settings, partial(LookupReader, folder), clock)
