"""What a tap or transform that reaches outside the runner is asked, and what it answers."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from pipo_connectors.outputs import Write
from pipo_lang.values import Value

__all__ = ["Caller", "Closing", "Writer"]


class Caller(Protocol):
    """Built from its settings and its capabilities. The runner makes many calls at once."""

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        """Make one attempt and return a transform's new data, or raise `StepError`.

        `settings` is the rendered `with`, and `key` is `<unit id>:<node id>`.
        A driver that blocks is called through `clock.in_thread`.
        """


class Writer(Protocol):
    """A tap whose manifest prepares writes. It gets one group at a time, as an `Output` does."""

    async def write(self, writes: Sequence[Write]) -> None:
        """Write all of them durably and in order, or write none and raise `StepError`."""


@runtime_checkable
class Closing(Protocol):
    """A `Caller`, a `Writer`, a `Sender` or an `Asker` that keeps connections."""

    def close(self) -> None:
        """Its version is done. Must not wait: a call that a stop abandoned may still be running."""
