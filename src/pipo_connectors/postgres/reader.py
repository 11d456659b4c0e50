"""Answer checks and lookups from PostgreSQL, in read-only transactions of one round trip."""

import json
from collections.abc import Callable, Sequence
from decimal import Decimal

from psycopg.pq.abc import PGresult

from pipo_connectors.postgres.address import Address
from pipo_connectors.postgres.layout import Layout
from pipo_connectors.postgres.manifest import PostgresSettings
from pipo_connectors.postgres.parameters import as_parameter, numbered
from pipo_connectors.postgres.session import Session, Statement, text_of
from pipo_connectors.tables.reading import MOST_BYTES, Asked, as_row, too_much
from pipo_connectors.tables.rows import quoted
from pipo_lang.values import Value, clean, read_stored_json
from pipo_lang.values.numbers import MAX_DIGITS

__all__ = ["PostgresReader"]

_END: Statement = ("rollback", ())


class PostgresReader:
    def __init__(
        self, address: Address, timeout_ms: float, output: PostgresSettings | None = None
    ) -> None:
        self._session = Session(address, timeout_ms)
        self._output = output
        self._layout: Layout | None = None

    def holds(self, target: str, columns: Sequence[str], rows: list[list[Value]]) -> list[Value]:
        assert self._output
        layout, self._layout = self._layout, None
        with self._session.transaction():
            layout = layout or Layout.read(self._session, self._output)
            equal = (
                f"to_jsonb({layout.stored(name)}) = to_jsonb(given.{quoted(name)})"
                if layout.column(name).base == "json"
                else f"{layout.stored(name)} = given.{quoted(name)}"
                for name in columns
            )
            # With EXISTS, the planner may choose to read the whole table for each group.
            sql = f"""
                select json_agg((
                    select true from {self._output.full_name} as stored
                    where {" and ".join(equal)} limit 1
                ) order by "#") from {layout.given(columns)}
            """
            sought = layout.encoded(columns, [dict(zip(columns, r, strict=True)) for r in rows])
            answer, _ = self._session.run((sql, [sought]), _END)
        found: list[Value] = read_stored_json(text_of(answer) or "[]")
        self._layout = layout if all(found) else None  # or the table may have changed
        return found

    def count(self, target: str, queries: Sequence[Asked]) -> list[int]:
        return [int(text_of(answer) or 0) for answer in self._ask(queries, _counting)]

    def fetch(self, target: str, queries: Sequence[Asked]) -> list[list[dict[str, Value]]]:
        return [
            [_row(text_of(answer, n)) for n in range(answer.ntuples)]
            for answer in self._ask(queries, _fetching)
        ]

    def close(self) -> None:
        self._session.close()

    def _ask(self, queries: Sequence[Asked], wrap: Callable[[str, int], str]) -> list[PGresult]:
        statements: list[Statement] = []
        types: dict[str, dict[int, int]] = {}
        with self._session.transaction():
            for written, params, most_rows in queries:
                query = numbered(written, has_params=bool(params))
                if query not in types and list in map(type, params):
                    types[query] = dict(enumerate(self._session.parameter_types(wrap(query, 0))))
                oids = types.get(query, {})
                texts = [as_parameter(value, oids.get(n)) for n, value in enumerate(params)]
                statements.append((wrap(query, most_rows), texts))
            return self._session.run(*statements, _END)[:-1]


def _counting(query: str, most_rows: int) -> str:
    return f"select count(*) from (select from ({query}) as found limit {most_rows}) as counted"


def _fetching(query: str, most_rows: int) -> str:
    """Each row as JSON, or as NULL once there has been too much."""
    return (
        "select case when sum(octet_length(line)) over (rows unbounded preceding) "
        f"<= {MOST_BYTES} then line end from ("
        f"select to_json(found.*)::text as line from ({query}) as found limit {most_rows}) as lines"
    )


def _row(line: str | None) -> dict[str, Value]:
    if line is None:
        raise too_much()
    # With `clean`, since a `json` column may hold half of a surrogate pair.
    row: dict[str, Value] = clean(
        json.loads(line, parse_float=_number, parse_int=_number, object_pairs_hook=as_row)
    )
    return row


def _number(text: str) -> Value:
    """It stays text if no number of ours has all of its digits."""
    whole, _, fraction = text.partition(".")
    if whole.lstrip("-").isdigit() and not fraction.strip("0") and len(whole) < MAX_DIGITS:
        return int(whole)
    try:
        return float(text) if Decimal(repr(float(text))) == Decimal(text) else text
    except ArithmeticError:
        return text
