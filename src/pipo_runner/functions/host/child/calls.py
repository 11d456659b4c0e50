"""The calls that have started and not ended: their deadlines, their turns and their answers.

Calls share one thread. A turn is a stretch in which one call's code has it.
"""

import json
from time import monotonic

from pipo_runner.functions.host.child.link import Link
from pipo_runner.functions.host.protocol import (
    FAILURE,
    MAX_RESULT_BYTES,
    NOBODY,
    Board,
    Failure,
    FailureKind,
)

__all__ = ["Call", "Calls"]

_MAX_DETAIL_CHARACTERS = 65_536


class Call:
    __slots__ = ("deadline", "serial")

    def __init__(self, serial: int, deadline: float) -> None:
        self.serial = serial
        self.deadline = deadline

    def failure(self, kind: FailureKind, detail: str = "") -> Failure:
        return {"serial": self.serial, "kind": kind, "detail": detail}

    def thrown(self, detail: str, *, status: object, retry_after: object) -> Failure:
        """A failure by an error, keeping those of its two attributes that are usable numbers."""
        failure = self.failure("thrown", detail)
        if isinstance(status, int) and _is_amount(status):
            failure["status"] = int(status)
        if isinstance(retry_after, int | float) and _is_amount(retry_after):
            failure["retry_after"] = retry_after
        return failure


def _is_amount(number: float) -> bool:
    return not isinstance(number, bool) and 0 <= number < 2**53


class Calls:
    def __init__(self, link: Link, board: Board, *, concurrency: int, timeout_s: float) -> None:
        self.link = link
        self.board = board
        self.concurrency = concurrency
        self.timeout_s = timeout_s
        self.open: dict[int, Call] = {}
        self._turn_began = 0.0

    def start(self, serial: int) -> Call:
        call = self.open[serial] = Call(serial, monotonic() + self.timeout_s)
        self.board.note_started(serial)
        return call

    def start_next(self) -> tuple[Call, bytes]:
        """Start the first call in the inbox, and give the JSON of its request."""
        serial, _, request = self.link.inbox.popleft().partition(b" ")
        return self.start(int(serial)), request

    def begin_turn(self, call: Call, *, certain: bool = True) -> None:
        """`certain` that no other call's code can run in it."""
        self._turn_began = monotonic()
        self.board.note_running(call.serial if certain else NOBODY, call.deadline)

    def end_turn(self, call: Call) -> None:
        now = monotonic()
        self.board.note_running(NOBODY, now + self.timeout_s)
        if (held := now - self._turn_began) > self.timeout_s / 10:
            # One slow call must not make the calls that it held up miss their deadlines.
            for other in self.open.values():
                if other is not call:
                    other.deadline += held

    def answer(self, call: Call, outcome: bytes | Failure) -> None:
        """End a call with the JSON of its result, or with a failure."""
        del self.open[call.serial]
        if isinstance(outcome, bytes):
            if monotonic() > call.deadline:
                outcome = call.failure("timeout")
            elif len(outcome) > MAX_RESULT_BYTES:
                outcome = call.failure("invalid_output", f"more than {MAX_RESULT_BYTES >> 20} MiB")
            else:
                self.link.send(b"%d %b\n" % (call.serial, outcome))
                return
        outcome["detail"] = outcome["detail"][:_MAX_DETAIL_CHARACTERS]
        self.link.send(b"%b %b\n" % (FAILURE, json.dumps(outcome).encode()))
