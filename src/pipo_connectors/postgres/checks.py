"""The delivery checks of a table, on PostgreSQL."""

from pipo_connectors.capabilities.server import Server
from pipo_connectors.postgres.address import address_of
from pipo_connectors.postgres.manifest import PostgresSettings
from pipo_connectors.postgres.reader import PostgresReader
from pipo_connectors.tables import checks
from pipo_connectors.tables.settings import RecordExistsSettings, RowCountSettings

__all__ = ["query", "record_exists", "row_count"]


def record_exists(
    settings: RecordExistsSettings, output: PostgresSettings, *, server: Server
) -> checks.RecordExists:
    return checks.RecordExists(settings, output, _reader(output, server))


def row_count(
    settings: RowCountSettings, output: PostgresSettings, *, server: Server
) -> checks.RowCount:
    return checks.RowCount(settings, _reader(output, server))


def query(settings: object, output: PostgresSettings, *, server: Server) -> checks.Query:
    return checks.Query(_reader(output, server))


def _reader(output: PostgresSettings, server: Server) -> PostgresReader:
    return PostgresReader(address_of(output, server), checks.TIMEOUT_MS, output)
