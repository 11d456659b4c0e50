"""The connector's parts without a runner around them."""

from contextlib import closing, contextmanager

from pipo_connectors.postgres.address import address_of
from pipo_connectors.postgres.manifest import POSTGRES, Access
from pipo_connectors.postgres.reader import PostgresReader
from pipo_connectors.tables.reading import Asked


class AsWritten:
    fixed = path = staticmethod(str)

    def hide(self, name, secret):
        pass


@contextmanager
def writer(database, **settings):
    """A function that writes its arguments as one group, and gives each one's `changes`."""
    settings = {"url": database.url, "table": "t", "key": "id"} | settings
    with closing(POSTGRES.load()(POSTGRES.settings(**settings), [], server=AsWritten())) as output:

        def write(*packets):
            writes = [POSTGRES.prepare(settings, data, "unit") for data in packets]
            return [each.result["changes"] for each in output.write(writes, None)]

        yield write


@contextmanager
def reader(url, timeout_ms=30_000):
    with closing(PostgresReader(address_of(Access(url=url), AsWritten()), timeout_ms)) as opened:
        yield lambda sql, *params: opened.fetch("", [Asked(sql, params, 100)])[0]
