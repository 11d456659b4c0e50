"""Wait for an engine to answer, to be ready, or to be gone. Nothing here starts or stops one."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pipo_engine.presence import Presence, find_engine
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.control.client import NoAnswer, ask_process
from pipo_runner.home import ENGINE, Home

__all__ = [
    "START_PATIENCE_S",
    "STOP_PATIENCE_S",
    "Found",
    "NoEngine",
    "answering_engine",
    "silence_of",
    "ticks",
    "wait_until_gone",
]

START_PATIENCE_S = 20
STOP_PATIENCE_S = 40
_TICK_S = 0.03


class NoEngine(PipoError):
    """None could be had, so it performed nothing."""


class Found(NamedTuple):
    presence: Presence
    about: Value  # its answer to `engine`

    @property
    def state(self) -> str:
        if self.about["stopping"]:
            return "stopping"
        return "ready" if self.about["ready"] else "starting"


def ticks(seconds: float) -> Iterator[None]:
    """One at once, then more after short pauses until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(_TICK_S)
        yield


def answering_engine(home: Home) -> Found | None:
    """An engine is listed a moment before it listens, and a moment after. Raises `NoEngine`."""
    for _ in ticks(START_PATIENCE_S):
        if not (presence := find_engine(home)):
            return None
        with suppress(NoAnswer):
            about = ask_process(home, ENGINE, "engine", None, is_read=True)
            if about["engine_id"] == presence.engine_id:
                return Found(presence, about)
    assert presence
    raise silence_of(presence)


def silence_of(presence: Presence) -> NoEngine:
    return NoEngine(
        "timeout",
        f"the engine (process {presence.pid}) does not answer",
        hint=f"if it is suspended, `kill -CONT {presence.pid}`; if it hangs, kill it",
    )


def wait_until_gone(home: Home, presence: Presence) -> None:
    """A successor may have the same pid, but never the same id. Raises `NoEngine`."""
    for _ in ticks(STOP_PATIENCE_S):
        if not presence.is_alive or (find_engine(home) or presence).engine_id != presence.engine_id:
            return
    raise NoEngine(
        "timeout",
        f"the engine (process {presence.pid}) is still stopping after {STOP_PATIENCE_S}s",
        hint="it ends once its pipelines have drained; `pipo status` shows them",
    )
