"""What the runner asks of an input. One that only serves routes is asked nothing.

An input is built from its settings, its block and its capabilities, in a thread. It raises
`PipoError` there to refuse the start.
"""

from typing import Protocol, runtime_checkable

__all__ = ["Source", "Triggerable"]


@runtime_checkable
class Source(Protocol):
    async def run(self) -> None:
        """Fetch until cancelled. If this raises, it is logged, and called again after a while."""


@runtime_checkable
class Triggerable(Protocol):
    def trigger(self) -> None:
        """Fire now, whatever the timetable says."""
