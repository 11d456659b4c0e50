"""What the runner and the function host share: three pipes and a board.

    calls    runner → host   the settings as JSON, then `<serial> [name, wanted, *arguments]`
    events   host → runner   `<serial> <result>`, `! <Failure>` or `> [level, text]`
    bell     host → runner   a byte, when the host has nothing to do or `events` is full

A message is one line. Serials ascend, and loading the module is call 0. `wanted` says whether the
result is: true, false, or "optional" if undefined counts as null.

An event is written at once, so neither a crash nor a slow call loses a finished one. The runner
waits on the bell instead and reads the events as a group; if none rings, it looks anyway.

The board is shared memory. It still says what was running after the host has hung or died.
"""

import mmap
from typing import Final, Literal, NotRequired, TypedDict

__all__ = [
    "BOARD_BYTES",
    "FAILURE",
    "LOAD",
    "LOG",
    "MAX_LOG_CHARACTERS",
    "MAX_RESULT_BYTES",
    "NOBODY",
    "OUT_OF_MEMORY_EXIT",
    "Board",
    "Failure",
    "FailureKind",
    "Lines",
    "grace_s",
]

FAILURE: Final = b"!"
LOG: Final = b">"
LOAD: Final = 0
NOBODY: Final = -1
MAX_RESULT_BYTES: Final = 25 * 2**20
MAX_LOG_CHARACTERS: Final = 16_384
BOARD_BYTES: Final = 4096
OUT_OF_MEMORY_EXIT: Final = 211

FailureKind = Literal[
    "crash", "invalid_output", "memory", "not_found", "thrown", "timeout", "unsettled"
]

_RUNNING, _DEADLINE, _LAST_STARTED = range(3)
_PLACE_OFFSET: Final = 24


class Failure(TypedDict):
    serial: int
    kind: FailureKind
    detail: str
    where: NotRequired[str | None]
    types: NotRequired[list[str]]
    permanent: NotRequired[bool]
    status: NotRequired[int | None]
    retry_after: NotRequired[float | None]


def grace_s(timeout_s: float) -> float:
    """How long the host has to end an overdue call by itself."""
    return min(1.0, timeout_s / 2)


class Board:
    """The host writes and the runner reads. Times are `time.monotonic()`, which both share."""

    def __init__(self, fd: int) -> None:
        self._memory = mmap.mmap(fd, BOARD_BYTES)
        self._numbers = memoryview(self._memory).cast("d")

    def close(self) -> None:
        self._numbers.release()
        self._memory.close()

    def note_running(self, serial: int, deadline: float) -> None:
        self._numbers[_DEADLINE] = deadline
        self._numbers[_RUNNING] = serial

    def note_started(self, serial: int) -> None:
        self._numbers[_LAST_STARTED] = serial

    def note_place(self, where: str) -> None:
        text = where.encode(errors="replace")[: BOARD_BYTES - _PLACE_OFFSET - 1] + b"\0"
        self._memory[_PLACE_OFFSET : _PLACE_OFFSET + len(text)] = text

    @property
    def running(self) -> int:
        return int(self._numbers[_RUNNING])

    @property
    def deadline(self) -> float:
        """A host that has work and is well writes again before this."""
        return self._numbers[_DEADLINE]

    @property
    def last_started(self) -> int:
        return int(self._numbers[_LAST_STARTED])

    @property
    def place(self) -> str | None:
        """The "file:line" at which a Python function was found when the runner asked."""
        return self._memory[_PLACE_OFFSET:].partition(b"\0")[0].decode(errors="replace") or None


class Lines:
    """Cut a stream into lines, keeping at most about `limit` bytes of an unfinished one."""

    def __init__(self, limit: float = float("inf")) -> None:
        self._limit = limit
        self._unfinished = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines and self._unfinished:
            lines[0] = self.flush() + lines[0]
        if len(self._unfinished) <= self._limit:
            self._unfinished += rest
        return lines

    def flush(self) -> bytes:
        rest, self._unfinished = bytes(self._unfinished), bytearray()
        return rest
