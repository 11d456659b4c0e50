"""How often someone may guess. Pure: times are seconds on any steady clock.

An attempt is counted before it is judged, and forgiven if it was right. Counted afterwards,
any number of guesses could be under way before the first was found wrong.
"""

import ipaddress
import math
from collections import OrderedDict, deque
from contextlib import suppress
from typing import NamedTuple

import attrs

from pipo_runner.operations.handling import OperationError

__all__ = ["Attempt", "Limit", "Sender", "network_of"]

_FIRST_WAIT_S = 30
_LONGEST_WAIT_S = 900
_FORGOTTEN_AFTER_S = 3600
_MINUTE_S = 60


class Sender(NamedTuple):
    name: str
    is_known: bool = False  # a browser that has logged in, which no stranger can hold up


class Attempt(NamedTuple):
    sender: Sender
    at: float


@attrs.frozen
class _Record:
    attempts: int = 0
    last_at: float = -math.inf
    wait_s: float = 0


class Limit:
    """A refusal stores nothing, so this holds at most an hour's worth of `per_minute` strangers."""

    def __init__(self, *, free: int, per_minute: int) -> None:
        self._free = free
        self._records: OrderedDict[Sender, _Record] = OrderedDict()  # the quietest first
        self._latest: deque[float] = deque(maxlen=per_minute)  # of all strangers

    def __len__(self) -> int:
        return len(self._records)

    def count(self, sender: Sender, now: float) -> Attempt:
        """Raises `rate_limited`, with the time to wait."""
        self._forget(before=now - _FORGOTTEN_AFTER_S)
        record = self._records.get(sender, _Record())
        allowed_at = record.last_at + record.wait_s
        if not sender.is_known and len(self._latest) == self._latest.maxlen:
            allowed_at = max(allowed_at, self._latest[0] + _MINUTE_S)
        if now < allowed_at:
            raise _refusal(math.ceil(allowed_at - now))
        attempts, wait_s = record.attempts + 1, 0.0
        if attempts >= self._free:
            wait_s = min(record.wait_s * 2 or _FIRST_WAIT_S, _LONGEST_WAIT_S)
        self._records[sender] = _Record(attempts, now, wait_s)
        self._records.move_to_end(sender)
        if not sender.is_known:
            self._latest.append(now)
        return Attempt(sender, now)

    def forgive(self, attempt: Attempt) -> None:
        self._records.pop(attempt.sender, None)
        if not attempt.sender.is_known:
            with suppress(ValueError):
                self._latest.remove(attempt.at)

    def _forget(self, *, before: float) -> None:
        while self._records and next(iter(self._records.values())).last_at <= before:
            self._records.popitem(last=False)


def network_of(peer: str) -> str:
    """An IPv6 subscriber has a whole /64 to send from."""
    try:
        address = ipaddress.IPv6Address(peer)
    except ValueError:
        return peer
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def _refusal(seconds: int) -> OperationError:
    hint = f"try again in {seconds}s"
    return OperationError("rate_limited", "too many attempts", hint=hint, retry_after=seconds)
