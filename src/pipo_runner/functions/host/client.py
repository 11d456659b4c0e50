"""The runner's side of the function host: send calls, report answers, replace a host that fails.

One task does it all, and a call costs it only a JSON write and a JSON read. Limits are judged
on the system's clock, never trio's, because the host lives by it.
"""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NoReturn

import trio

from pipo_lang.values import (
    JsonError,
    Value,
    read_json,
    write_json,
    write_stored_json,
)
from pipo_runner.functions.host.failures import FunctionError, call_error, load_error
from pipo_runner.functions.host.ledger import Ledger
from pipo_runner.functions.host.output import Output
from pipo_runner.functions.host.process import HostProcess, open_host_process
from pipo_runner.functions.host.protocol import (
    FAILURE,
    LOAD,
    LOG,
    NOBODY,
    Failure,
    FailureKind,
    grace_s,
)
from pipo_runner.functions.modules.bundle_format import Bundle

__all__ = ["FunctionError", "FunctionHost"]

Answer = tuple[int, Value | FunctionError]

_BUSY_LOOK_S = 0.01
_IDLE_LOOK_S = 0.25
_PLACE_WAIT_S = 0.1
_INTERPRETER_BYTES = 32 * 2**20  # what the host itself needs, beside the functions' limit


class FunctionHost:
    """Runs one bundle's functions.

    `environ` is the host's whole environment. `log(level, text)` gets what functions print.
    `report` gets each token once, with the result or a `FunctionError`, always from `run`'s task.
    """

    def __init__(
        self,
        bundle: Bundle,
        *,
        folder: str,
        environ: Mapping[str, str],
        concurrency: int,
        log: Callable[[str, str], None],
        report: Callable[[list[Answer]], None],
        timeout_s: float = 30,
        memory_bytes: int = 256 * 2**20,
    ) -> None:
        assert concurrency >= 1
        self._bundle = bundle
        self._folder = folder
        self._environ = environ
        self._concurrency = concurrency
        self._output = Output(log)
        self._report = report
        self._timeout_s = timeout_s
        self._memory_bytes = memory_bytes
        self._ledger = Ledger()
        self._answers: list[Answer] = []
        self._serving: HostProcess | None = None  # once the module has loaded
        self._load_failure: Failure | None = None
        self._busy_since = 0.0
        self.outage: FunctionError | None = None  # why no replacement host will load
        self._nap = trio.CancelScope()

    def submit(self, calls: Sequence[tuple[int, str, Value, Value, bool]]) -> None:
        """Queue (token, function, data, meta, result wanted). An unwanted result is None."""
        self._queue([(token, (name, want, data, meta)) for token, name, data, meta, want in calls])

    def submit_rules(self, calls: Sequence[tuple[int, str, Value, Value, Value]]) -> None:
        """Queue (token, function, error, data, meta). A result of undefined is None."""
        self._queue([(token, (name, "optional", *arguments)) for token, name, *arguments in calls])

    def _queue(self, calls: Iterable[tuple[int, tuple[Value, ...]]]) -> None:
        if not self._ledger:
            self._busy_since = time.monotonic()
            self._nap.deadline = trio.current_time() + _BUSY_LOOK_S
        for token, call in calls:
            try:
                try:
                    self._ledger.add(token, write_stored_json(call))
                except (TypeError, ValueError, RecursionError):  # not a clean value
                    self._ledger.add(token, write_json(call))
            except JsonError as error:
                refusal = FunctionError(
                    error.message, hint=error.hint, types=["encode"], permanent=True
                )
                self._answers.append((token, refusal))
        if self._serving:
            self._serving.send(self._ledger.lines_to_send())

    async def run(
        self, *, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> NoReturn:
        """Serve until cancelled. Started means loaded; before that, `PipoError` may escape.

        If a replacement host fails to load, that is no call's fault: they wait for one that does.
        """
        if error := await self._serve(task_status):
            raise error
        while True:
            self._report_answers()
            if not self._ledger:
                with trio.CancelScope() as self._nap:
                    await trio.sleep_forever()
            elif error := await self._serve(trio.TASK_STATUS_IGNORED):
                if not self.outage:
                    self._output.write("error", f"{error.message}; its calls wait until it does")
                self.outage = error
                await trio.sleep(self._timeout_s / 30)

    async def _serve(self, task_status: trio.TaskStatus[None]) -> FunctionError | None:
        """Use one process until it fails. Gives the error if that was before it had loaded."""
        self._load_failure = None
        async with open_host_process(self._output) as process:
            try:
                await process.start(self._folder, self._environ)
            except OSError as error:
                return FunctionError(
                    f"cannot start the process that runs functions: {error}",
                    hint="check the pipeline's folder, and the limits on processes and open files",
                    types=["crash"],
                )
            try:
                process.send(self._settings())
                cause = await self._watch(process, task_status)
                loaded = self._serving is not None
                await process.kill()
                self._take_events(process)
            finally:
                self._serving = None
            if process.exited_for_memory():
                cause = "memory"
            board = process.board
            running, last_started = board.running, board.last_started
            if cause == "timeout" and board.deadline > time.monotonic():
                running = NOBODY  # the overdue call ended just before the kill
            failure = Failure(
                serial=running, kind=cause, detail=process.describe_exit(), where=board.place
            )
        if not loaded:
            return load_error(
                self._load_failure or failure,
                entry=self._bundle["entry"],
                timeout_s=self._timeout_s,
                memory_bytes=self._memory_bytes,
            )
        token = self._ledger.host_died(cause, running=running, last_started=last_started)
        if token is not None:
            self._answers.append((token, self._error(failure)))
        return None

    def _settings(self) -> bytes:
        settings = {
            "bundle": self._bundle,
            "concurrency": self._concurrency,
            "timeout_s": self._timeout_s,
            "memory_bytes": self._memory_bytes,
        }
        return write_json(settings).encode() + b"\n"

    async def _watch(self, process: HostProcess, task_status: trio.TaskStatus[None]) -> FailureKind:
        """Exchange calls and answers until the process has to go, and say why."""
        next_look = 0.0
        while True:
            busy = self._ledger or not self._serving
            with trio.move_on_after(_BUSY_LOOK_S if busy else _IDLE_LOOK_S) as self._nap:
                if not await process.wait_for_bell():
                    return "crash"
            if (now := time.monotonic()) >= next_look:
                next_look = now + _BUSY_LOOK_S / 2
                if cause := await self._look_for_trouble(process, now):
                    return cause
            self._take_events(process)
            if self._load_failure:
                return self._load_failure["kind"]
            if self._serving:
                task_status.started()
                task_status = trio.TASK_STATUS_IGNORED
            process.send(self._ledger.lines_to_send() if self._serving else b"")
            self._report_answers()

    async def _look_for_trouble(self, process: HostProcess, now: float) -> FailureKind | None:
        self._output.tick()
        if process.has_ended():
            return "crash"
        if process.resident_bytes() > self._memory_bytes + _INTERPRETER_BYTES:
            return "memory"
        deadline = process.board.deadline
        if self._serving:
            # The board of a host that was idle is as old as its last call.
            earliest = self._busy_since + self._timeout_s if self._ledger else math.inf
            deadline = max(deadline, earliest)
        if now < deadline + grace_s(self._timeout_s):
            return None
        if self._bundle["language"] == "python":
            process.ask_for_place()
            with trio.move_on_after(_PLACE_WAIT_S):
                while await process.wait_for_bell():
                    pass
        return "timeout"

    def _take_events(self, process: HostProcess) -> None:
        for line in process.receive():
            head, _, body = line.partition(b" ")
            if head == LOG:
                self._output.write(*read_json(body))
            elif head == FAILURE:
                failure: Failure = read_json(body)
                if failure["serial"] == LOAD:
                    self._load_failure = failure
                else:
                    token = self._ledger.settle(failure["serial"])
                    self._answers.append((token, self._error(failure)))
            elif (serial := int(head)) == LOAD:
                self._serving, self.outage = process, None
            else:
                try:
                    result = read_json(body)
                except JsonError as error:
                    result = self._error(
                        Failure(serial=serial, kind="invalid_output", detail=error.message)
                    )
                self._answers.append((self._ledger.settle(serial), result))

    def _error(self, failure: Failure) -> FunctionError:
        return call_error(failure, timeout_s=self._timeout_s, memory_bytes=self._memory_bytes)

    def _report_answers(self) -> None:
        if self._answers:
            answers, self._answers = self._answers, []
            self._report(answers)
