"""Hear from the system which files may have changed. It is a hint: events do get lost."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import trio

from pipo_connectors.capabilities.clock import Signal

__all__ = ["FileEvents", "file_events"]

_MOST_NAMES = 20_000
_STEP_MS = 50
_LOOK_MS = 1_000
_RETRY_S = 5


class FileEvents:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._names: set[str] | None = set()

    def take(self) -> set[str] | None:
        """The names since the last call, or None if they were too many to keep."""
        with self._lock:
            names, self._names = self._names, set()
        return names

    def add(self, names: list[str]) -> None:
        with self._lock:
            if self._names is not None:
                self._names.update(names)
                if len(self._names) > _MOST_NAMES:
                    self._names = None
        self._wake()


@contextmanager
def file_events(top: str, signal: Signal, *, recursive: bool) -> Iterator[FileEvents]:
    token, stop = trio.lowlevel.current_trio_token(), threading.Event()

    def wake() -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(signal.set, idempotent=True)

    def listen() -> None:
        while not stop.is_set():
            # A missing folder, no watches left, or a name that is not UTF-8.
            with suppress(OSError, RuntimeError, UnicodeError):
                _listen_to(os.path.realpath(top), events, stop, recursive=recursive)
            stop.wait(_RETRY_S)

    events = FileEvents(wake)
    # Not a daemon: Python aborts if it ends while a thread is inside the library.
    threading.Thread(target=listen, name="file events").start()
    try:
        yield events
    finally:
        stop.set()


def _listen_to(real: str, events: FileEvents, stop: threading.Event, *, recursive: bool) -> None:
    """Returns when stopped, or when another folder has taken this one's place."""
    import watchfiles

    folder, lead = os.stat(real), os.path.join(real, "")
    for changes in watchfiles.watch(
        real,
        watch_filter=None,
        debounce=_STEP_MS,
        step=_STEP_MS,
        stop_event=stop,
        rust_timeout=_LOOK_MS,
        yield_on_timeout=True,
        raise_interrupt=False,
        force_polling=False,
        recursive=recursive,
        ignore_permission_denied=True,
    ):
        if names := [path.removeprefix(lead) for _, path in changes if path.startswith(lead)]:
            events.add(names)
        is_removed = (watchfiles.Change.deleted, real) in changes
        if is_removed or not os.path.samestat(folder, os.stat(real)):
            return
