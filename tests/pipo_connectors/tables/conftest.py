import pytest


class Store:
    """A database of either kind, with the same table `rows`."""

    def __init__(self, kind, place, sql):
        self.kind, self.place, self.sql = kind, place, sql

    def settings(self, **settings):
        return self.place | {"table": "rows", "create": True} | settings

    def output(self, **settings):
        return {"to": self.kind, "with": self.settings(**settings)}

    def lookup(self, query, *params, **settings):
        asked = {"query": query, "params": params, **settings}
        return {"transform": self.kind, "with": self.place | asked}


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, workspace):
    if request.param == "postgres":
        database = request.getfixturevalue("postgres")
        return Store("postgres", {"url": database.url}, database.sql)

    def sql(statement):
        return [tuple(row.values()) for row in workspace.query(statement, db="store.db")]

    return Store("sqlite", {"path": "store.db"}, sql)
