"""Load a Python module and run its calls, one after another unless it has async functions."""

import inspect
import io
import json
import logging
import os
import signal
import sys
import traceback
from collections.abc import Awaitable
from types import FrameType
from typing import Any, NamedTuple

from pipo_runner.functions.host.child.calls import Call, Calls
from pipo_runner.functions.host.child.link import Link
from pipo_runner.functions.host.child.python_imports import import_entry
from pipo_runner.functions.host.child.python_outcomes import innermost_place, raised, returned
from pipo_runner.functions.host.protocol import LOAD, Failure
from pipo_runner.functions.modules.bundle_format import PythonBundle

__all__ = ["Pending", "PythonHost"]

_decode = json.JSONDecoder().raw_decode


class Pending(NamedTuple):
    """An async function that has been called and has yet to be awaited."""

    result: Awaitable[object]
    wanted: bool


class PythonHost:
    def __init__(self, bundle: PythonBundle, calls: Calls) -> None:
        self.calls = calls
        self.files = bundle["modules"]
        self._bundle = bundle
        self._names: dict[str, Any] = {}

    def serve(self) -> None:
        calls = self.calls
        _capture_output(calls.link)
        signal.signal(signal.SIGUSR1, self._note_place_and_exit)
        load = calls.start(LOAD)
        calls.begin_turn(load)
        try:
            self._names = vars(import_entry(self._bundle))
        except BaseException as error:  # noqa: BLE001 (whatever the author's code raises)
            calls.answer(load, raised(load, error, self.files))
            return
        calls.end_turn(load)
        calls.answer(load, b"null")
        if any(map(_is_async, self._names.values())):
            from pipo_runner.functions.host.child.python_async import serve_on_trio

            serve_on_trio(self)
        while True:
            if calls.link.inbox:
                self._run_next()
            else:
                calls.link.wait(None)

    def _run_next(self) -> None:
        call, request = self.calls.start_next()
        self.calls.begin_turn(call)
        outcome = self.invoke(call, request)
        if isinstance(outcome, Pending):  # a plain function that returned a coroutine
            import trio

            outcome = trio.run(self.finish, call, outcome)
        self.calls.end_turn(call)
        self.calls.answer(call, outcome)

    def invoke(self, call: Call, request: bytes) -> bytes | Failure | Pending:
        try:
            name, wanted, *arguments = _decode(request.decode())[0]
            function = self._names.get(name)
            if not callable(function):
                return call.failure("not_found", name)
            result = function(*arguments)
            if hasattr(type(result), "__await__"):
                return Pending(result, wanted)
            return returned(call, result) if wanted else b"null"
        except BaseException as error:  # noqa: BLE001
            return raised(call, error, self.files)

    async def finish(self, call: Call, pending: Pending) -> bytes | Failure:
        try:
            result = await pending.result
            return returned(call, result) if pending.wanted else b"null"
        except BaseException as error:  # noqa: BLE001 (only its own deadline cancels a call)
            return raised(call, error, self.files)

    def _note_place_and_exit(self, _signal: int, frame: FrameType | None) -> None:
        frames = reversed(list(traceback.walk_stack(frame)))
        self.calls.board.note_place(innermost_place(frames, self.files) or "")
        os._exit(1)


def _is_async(value: object) -> bool:
    return inspect.isfunction(value) and (
        inspect.iscoroutinefunction(value) or inspect.iscoroutinefunction(inspect.unwrap(value))
    )


class _LogHandler(logging.Handler):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        level = ("debug", "debug", "info", "warn", "error")[min(record.levelno // 10, 4)]
        try:
            self._link.log(level, self.format(record))
        except Exception:  # noqa: BLE001 (a bad format string must not fail the call)
            self.handleError(record)


def _capture_output(link: Link) -> None:
    """The runner reads both streams. Records go apart, so that they keep their level."""
    for stream in sys.stdout, sys.stderr:
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    logging.root.addHandler(_LogHandler(link))
    logging.root.setLevel(logging.INFO)
