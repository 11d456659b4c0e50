"""One connection, made when it is needed, on which several statements share a round trip.

This uses psycopg's libpq layer, since its cursors have no deadline and take the GIL back
several times for each statement. Values travel as text. Nothing outlives a transaction, neither
a setting nor a prepared statement, so a pooler may hand each one to another server process.
"""

import select
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGconn, PGresult

from pipo_connectors.failures import StepError
from pipo_connectors.postgres.address import Address
from pipo_connectors.postgres.failures import refusal, unreachable
from pipo_lang.values import duration_text

__all__ = ["Session", "Statement", "text_of"]

Statement = tuple[str, Sequence[str | None]]

_GRACE_S = 2  # for the server to report its own timeout
_SETTINGS = """
select set_config('statement_timeout', $1, true), set_config('lock_timeout', '5s', true),
    set_config('idle_in_transaction_session_timeout', '30s', true),
    set_config('timezone', 'UTC', true), set_config('jit', 'off', true),
    set_config('extra_float_digits', '1', true), set_config('intervalstyle', 'iso_8601', true),
    set_config('datestyle', 'ISO, YMD', true),
    case current_setting('synchronous_commit')
        when 'off' then set_config('synchronous_commit', 'on', true) end
"""


class Session:
    """Blocks, and raises `StepError`. One thread uses it at a time."""

    def __init__(self, address: Address, timeout_ms: float) -> None:
        self._address = address
        self._timeout_ms = min(round(timeout_ms), 2**30)
        self._connection: psycopg.Connection | None = None
        self._unsent: list[Statement] = []
        self._writes = False

    @contextmanager
    def transaction(self, *opening: Statement, writes: bool = False) -> Iterator[None]:
        """It begins with the first `run`, and is rolled back unless some statement ends it."""
        self._connect()
        self._writes = writes
        begin = f"begin isolation level read committed{'' if writes else ', read only'}"
        self._unsent = [(begin, ()), (_SETTINGS, [str(self._timeout_ms)]), *opening]
        try:
            yield
        finally:
            self._unsent = []
            if self._connection and self._link.transaction_status != pq.TransactionStatus.IDLE:
                with suppress(StepError):
                    self.run(("rollback", ()))

    def run(self, *statements: Statement) -> list[PGresult]:
        return self._exchange(statements)[-len(statements) :]

    def parameter_types(self, sql: str) -> list[int]:
        """Their OIDs, as the server works them out."""
        described = self._exchange((), describing=sql)[-1]
        return [described.param_type(n) for n in range(described.nparams)]

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @property
    def _link(self) -> PGconn:
        assert self._connection
        return self._connection.pgconn

    def _connect(self) -> None:
        # A server speaks unasked only to say goodbye. Its restart must not cost a packet a try.
        if self._connection and self._is_ready(select.POLLIN, 0):
            self.close()
        if not self._connection:
            try:
                self._connection = psycopg.connect(self._address.conninfo)
            except (psycopg.Error, UnicodeError) as error:
                raise unreachable(self._address.place, error) from None
            self._link.enter_pipeline_mode()

    def _exchange(self, statements: Sequence[Statement], describing: str = "") -> list[PGresult]:
        sent = [
            (_encoded(sql), [None if each is None else _encoded(each) for each in params])
            for sql, params in (*self._unsent, *statements)
        ]
        link, self._unsent = self._link, []
        try:
            for sql, params in sent:
                link.send_query_params(sql, params)
            if describing:
                link.send_prepare(b"", _encoded(describing))
                link.send_describe_prepared(b"")
            link.pipeline_sync()
            results = self._results()
        except psycopg.Error as error:
            self.close()
            raise unreachable(self._address.place, error) from None
        except BaseException:
            self.close()
            raise
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                failure = refusal(result, writes=self._writes)
                if failure.type == "connection":
                    self.close()  # after a failover, a new connection may find the primary
                raise failure
        return results

    def _results(self) -> list[PGresult]:
        link, results = self._link, list[PGresult]()
        patience = self._timeout_ms / 1000 + _GRACE_S
        deadline = time.monotonic() + patience
        while True:
            while (is_sending := link.flush()) or link.is_busy():
                events = select.POLLIN | (select.POLLOUT if is_sending else 0)
                if not self._is_ready(events, deadline - time.monotonic()):
                    waited = duration_text(self._timeout_ms)
                    message = f"PostgreSQL at {self._address.place} gave no answer within {waited}"
                    raise StepError("timeout", message, hint="check the server and the network")
                link.consume_input()
            if (result := link.get_result()) is None:
                if link.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the connection was lost")
            elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                return results
            else:
                results.append(result)
                deadline = time.monotonic() + patience

    def _is_ready(self, events: int, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._link.socket, events)
        return seconds >= 0 and bool(poll.poll(seconds * 1000))


def text_of(result: PGresult, row: int = 0, column: int = 0) -> str | None:
    value = result.get_value(row, column)
    return None if value is None else value.decode()


def _encoded(text: str) -> bytes:
    if "\0" in text:  # libpq would cut it there
        hint = "remove it first, or send the text as base64"
        raise StepError("encode", "PostgreSQL takes no text with a NUL character", hint=hint)
    return text.encode()
