"""The intake job with PostgreSQL in place of SQLite, its delivery check included."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

import attrs

from benchmarks.harness.processes import Command
from benchmarks.intake.contender import Contender, Site
from benchmarks.intake.contenders import PIPO
from tests.support.postgres import Postgres

__all__ = ["into_postgres"]

_TABLE = (
    "create table people (id text primary key, name text, age integer, bio text, adult boolean)"
)
_TO_SQLITE = "to: sqlite\n  with:\n    path: ./out.db\n"


def into_postgres(server: Postgres) -> Contender:
    """For one trial: it has a new database."""
    database = server.new_database()

    def prepare(site: Site) -> Sequence[Command]:
        database.sql(_TABLE)
        commands, file = PIPO.prepare(site), site.data / "intake.pipo"
        before, after = file.read_text().split(_TO_SQLITE)
        file.write_text(f"{before}to: postgres\n  with:\n    url: {database.url}\n{after}")
        return commands

    def gather(site: Site) -> None:
        rows = database.sql("select id, name, age, bio, adult from people")
        with closing(sqlite3.connect(site.output)) as copy, copy:
            copy.executemany("insert into people values (?, ?, ?, ?, ?)", rows)

    return attrs.evolve(PIPO, name="postgres", prepare=prepare, gather=gather)
