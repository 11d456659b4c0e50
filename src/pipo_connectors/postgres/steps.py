"""The `postgres` tap and lookup."""

from functools import partial

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.server import Server
from pipo_connectors.output_tap import OutputTap
from pipo_connectors.postgres.address import address_of
from pipo_connectors.postgres.manifest import PostgresLookupSettings, PostgresSettings
from pipo_connectors.postgres.output import PostgresOutput
from pipo_connectors.postgres.reader import PostgresReader
from pipo_connectors.tables.lookup import Lookup

__all__ = ["lookup", "tap"]


def tap(settings: PostgresSettings, *, server: Server, clock: Clock) -> OutputTap:
    return OutputTap(PostgresOutput(settings, (), server=server), clock)


def lookup(settings: PostgresLookupSettings, *, server: Server, clock: Clock) -> Lookup:
    return Lookup(settings, partial(PostgresReader, address_of(settings, server)), clock)
