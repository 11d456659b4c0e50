"""What is posted, the table that it must end up in, and the check of every row.

A person with a name and a positive age gets 202, any other 422. The row holds
a new id, the trimmed name, the age, the bio and whether the person is adult.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.harness.failures import WrongResult

__all__ = ["INVALID_BODY", "check_rows", "count_rows", "create_table", "query", "valid_body"]

INVALID_BODY = b'{"name":"  Ada 123 ","age":0,"bio":"x"}'

_TALLY = """
    select count(*), count(distinct id), count(*) filter (
        where typeof(id) != 'text' or id = '' or name is not 'Ada 123' or age is not 36
           or bio is not ? or adult is not 1
    ) from people
"""


def valid_body(bio: str, **more: object) -> bytes:
    person = {"name": "  Ada 123 ", "age": 36, "bio": bio, **more}
    return json.dumps(person, separators=(",", ":")).encode()


def create_table(database: Path, *, keyed: bool) -> None:
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("pragma journal_mode = wal")
        connection.execute(
            f"create table people (id text {'primary key' if keyed else ''},"
            " name text, age integer, bio text, adult integer)"
        )


def query(database: Path, sql: str, *parameters: object) -> list[tuple]:
    """Read a contender's database without changing it."""
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(sql, parameters).fetchall()
    except sqlite3.Error as error:
        raise WrongResult(f"cannot read {database.name}: {error}") from None


def count_rows(database: Path) -> int:
    """Cheap enough to poll, but true only while nothing is deleted; `check_rows` counts."""
    return query(database, "select coalesce(max(rowid), 0) from people")[0][0]


def check_rows(database: Path, *, bio: str, accepted: int, unanswered: int) -> int:
    """Return how many rows there are, if all are right and none is missing or extra.

    A request that was cut off before its answer may or may not have a row.
    """
    [(rows, ids, wrong)] = query(database, _TALLY, bio)
    if wrong:
        raise WrongResult(f"{wrong:,} of {rows:,} rows hold a wrong value")
    if ids != rows:
        raise WrongResult(f"{rows - ids:,} of {rows:,} rows repeat an id")
    if rows < accepted:
        raise WrongResult(f"rows are missing: {rows:,} for {accepted:,} accepted requests")
    if rows > accepted + unanswered:
        raise WrongResult(
            f"too many rows: {rows:,} for {accepted:,} accepted requests"
            f" and at most {unanswered:,} unanswered"
        )
    return rows
