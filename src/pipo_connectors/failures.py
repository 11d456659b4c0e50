"""How a connector says that an attempt failed, and what each kind of failure implies."""

from typing import Literal

from pipo_lang.errors import PipoError

__all__ = ["FailureType", "StepError", "is_permanent"]

FailureType = Literal[
    "breach",  # packet data reached outside what the author allowed
    "closed",  # for good, as a pipe is; the runner stops and its packets stay pending
    "connection",
    "constraint",
    "decode",  # an answer that cannot be read
    "disk_full",  # or the destination has no room otherwise; packets are held, and use no attempts
    "downstream_rejected",  # by the pipeline that was to receive the packet
    "encode",
    "exit",  # a program's exit code that does not count as success
    "internal",
    "io",
    "partial",  # only of a group, whose packets did not all fare alike
    "schema",  # the destination's shape does not fit the packet
    "status",  # an HTTP status that does not count as success
    "timeout",
    "too_large",  # an answer beyond its limit
]

_PERMANENT = frozenset({"breach", "constraint", "decode", "encode", "too_large"})
_OF_THE_DESTINATION = frozenset({"connection", "disk_full", "io", "timeout"})
_BUSY = frozenset({408, 429})


def is_permanent(failure: str | None) -> bool:
    return failure in _PERMANENT


class StepError(PipoError):
    def __init__(
        self,
        failure: FailureType,
        message: str,
        *,
        hint: str,
        status: int | None = None,
        retry_after: float | None = None,
        also: tuple[str, ...] = (),
    ) -> None:
        super().__init__(failure, message, hint=hint)
        self.types = (failure, *also)  # what rules see as `error.types`
        self.status = status
        self.retry_after = retry_after  # seconds that the other side asked to be left alone

    @property
    def type(self) -> str:
        return self.code

    @property
    def permanent(self) -> bool:
        """The same packet would fail the same way, so it is not retried."""
        return is_permanent(self.code)

    @property
    def blames_a_packet(self) -> bool:
        """The rest of a group may well succeed without the packet that caused this."""
        if self.status in _BUSY or (self.status or 0) >= 500:
            return False
        return self.code not in _OF_THE_DESTINATION
