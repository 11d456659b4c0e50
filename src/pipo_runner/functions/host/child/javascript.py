"""Run JavaScript calls in QuickJS: the event loop around `runtime.js`.

QuickJS cannot say which call a promise job belongs to. So a turn starts a call or fires one
of its timers, and then runs every job: they are that call's, unless another call has no timer
and so must be waiting on a Promise that the two share.
"""

import json
import os
import re
import resource
import time
from collections.abc import Callable
from typing import Any

import _quickjs  # type: ignore[import-not-found]  # `quickjs` adds only a thread pool

from pipo_runner.functions.host.child.calls import Call, Calls
from pipo_runner.functions.host.child.timers import Timers
from pipo_runner.functions.host.protocol import LOAD, OUT_OF_MEMORY_EXIT, Failure, FailureKind
from pipo_runner.functions.modules.bundle_format import JavaScriptBundle

__all__ = ["JavaScriptHost"]

_STACK_BYTES = 4 * 2**20
_FRAME = re.compile(r"^ +at (?:.*? \()??module:(.+):(\d+):\d+\)?$", re.MULTILINE)
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_SIXTEEN_DIGITS = b"0" * 16  # as many as 2^53 has
_find_long_integer = re.compile(rb"[\[:,]-?0{16}").search


class JavaScriptHost:
    def __init__(self, bundle: JavaScriptBundle, calls: Calls, *, memory_bytes: int) -> None:
        self._bundle = bundle
        self._calls = calls
        self._timers = Timers()
        self._outcomes: dict[int, bytes | Failure] = {}
        self._whose_turn = LOAD
        self._context = context = _quickjs.Context()
        # The runner enforces the limit. This is for when it looks too late, or cannot look.
        context.set_memory_limit(2 * memory_bytes)
        stack_limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
        context.set_max_stack_size(
            min(_STACK_BYTES, stack_limit // 2) if stack_limit > 0 else _STACK_BYTES
        )
        callbacks = {
            "succeed": self._succeed,
            "fail": self._fail,
            "log": lambda level, text: calls.link.log(level, json.loads(text)),
            "schedule": lambda timer, ms: self._timers.add(
                timer, self._whose_turn, seconds=ms / 1000
            ),
            "cancel": self._timers.cancel,
            "compile": self._compile,
        }
        for name, callback in callbacks.items():
            context.add_callable(f"host_{name}", callback)
        with open(os.path.join(os.path.dirname(__file__), "runtime.js"), encoding="utf-8") as file:
            export = context.eval_bytecode(context.compile(file.read(), "runtime"))
        self._load, self._start, self._fire = export("load"), export("start"), export("fire")
        self._forget_timer, self._forget_call = export("forgetTimer"), export("forgetCall")
        self._is_abandoned = export("isAbandoned")

    def serve(self) -> None:
        calls, inbox = self._calls, self._calls.link.inbox
        imports = {name: module["imports"] for name, module in self._bundle["modules"].items()}
        self._turn(calls.start(LOAD), self._load, self._bundle["entry"], json.dumps(imports))
        while True:
            if inbox and len(calls.open) < calls.concurrency:
                call, request = calls.start_next()
                digits = request.translate(_DIGITS_AS_ZEROS)
                big = _SIXTEEN_DIGITS in digits and _find_long_integer(digits) is not None
                self._turn(call, self._start, request.decode(), big)
            elif not calls.open:
                calls.link.wait(None)
            elif not self._end_hopeless_calls():
                self._wait()
            if calls.open:
                for timer, owner in self._timers.take_due():
                    self._turn(calls.open[owner], self._fire, timer)

    def _wait(self) -> None:
        calls = self._calls
        until = min(self._timers.next_due(), *(call.deadline for call in calls.open.values()))
        if calls.link.inbox:
            calls.link.ring()
            time.sleep(max(0, until - time.monotonic()))
        else:
            calls.link.wait(until - time.monotonic())

    def _turn(self, call: Call, action: Callable[..., Any], *arguments: object) -> None:
        calls = self._calls
        self._whose_turn = call.serial
        calls.begin_turn(call, certain=len(calls.open) == 1 or self._sharer(call.serial) is None)
        try:
            action(call.serial, *arguments)
            while self._context.execute_pending_job():
                pass
        except (_quickjs.JSException, MemoryError):
            # The runtime catches all that code can throw; it cannot catch running out of memory.
            os._exit(OUT_OF_MEMORY_EXIT)
        calls.end_turn(call)
        # Answers wait for the turn's end, so that a call whose jobs never end is still open.
        if self._outcomes:
            outcomes, self._outcomes = self._outcomes, {}
            for serial, outcome in outcomes.items():
                calls.answer(calls.open[serial], outcome)
            for serial in outcomes:
                self._release(serial)

    def _sharer(self, besides: int) -> int | None:
        """The first other call that has no timer to wake it."""
        for serial in self._calls.open:
            if serial != besides and not self._timers.has_any(serial):
                return serial
        return None

    def _release(self, serial: int) -> None:
        """Let go of what a call that has ended still holds."""
        self._forget_call(serial)
        heir = None
        if self._timers.has_any(serial):
            self._end_abandoned_calls()
            # Behind a lock or a queue, the next call sets its timer in the last one's turn.
            heir = self._sharer(serial)
        for timer in self._timers.release(serial, heir=heir):
            self._forget_timer(timer)

    def _end_abandoned_calls(self) -> None:
        for serial, call in list(self._calls.open.items()):
            if not self._timers.has_any(serial) and (
                not self._timers or self._is_abandoned(serial)
            ):
                self._calls.answer(call, call.failure("unsettled"))
                self._release(serial)

    def _end_hopeless_calls(self) -> bool:
        """End the calls that are overdue or that nothing can wake. True if there were any."""
        calls, before, now = self._calls, len(self._calls.open), time.monotonic()
        self._end_abandoned_calls()
        overdue = [call for call in calls.open.values() if call.deadline <= now]
        for call in overdue:
            calls.answer(call, call.failure("timeout"))
        for call in overdue:
            self._release(call.serial)
        return len(calls.open) < before

    def _succeed(self, serial: int, result: str) -> None:
        if serial in self._calls.open:
            self._outcomes.setdefault(serial, result.encode())

    def _fail(self, serial: int, kind: FailureKind, detail: str, stack: str, facts: str) -> None:
        if call := self._calls.open.get(serial):
            failure = call.failure(kind, json.loads(detail))
            if kind == "thrown":
                types, status, retry_after = json.loads(facts)
                failure = call.thrown(failure["detail"], status=status, retry_after=retry_after)
                failure["types"] = types.split() or ["Error"]
                failure["permanent"] = "PermanentError" in failure["types"]
            failure["where"] = self._where(json.loads(stack))
            self._outcomes.setdefault(serial, failure)

    def _compile(self, name: str) -> Any:
        """Give a module's body as a function, or the JSON of its syntax error."""
        prefix = "async " if name == self._bundle["entry"] else ""
        code = self._bundle["modules"][name]["code"]
        try:
            source = f"({prefix}function (exports, require, module) {{{code}\n}})"
            return self._context.eval_bytecode(self._context.compile(source, f"module:{name}"))
        except _quickjs.JSException as error:
            message, _, stack = str(error).partition("\n")
            return json.dumps({"message": message.removeprefix("SyntaxError: "), "stack": stack})

    def _where(self, stack: str) -> str | None:
        """The innermost frame in the author's own files, or else in a package."""
        modules = self._bundle["modules"]
        frames = [(name, int(line)) for name, line in _FRAME.findall(stack) if name in modules]
        if not frames:
            return None
        name, line = min(frames, key=lambda frame: "node_modules/" in frame[0])
        if lines := modules[name]["lines"]:
            line = lines[min(line, len(lines)) - 1]
        return f"{name}:{line}"
