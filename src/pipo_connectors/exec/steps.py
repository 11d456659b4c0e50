"""The `exec` tap and transform: one run of a program for each attempt."""

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.program import Finished, Invocation, Program
from pipo_connectors.exec.manifest import ExecSettings
from pipo_connectors.failures import StepError
from pipo_lang.values import JsonError, Value, as_text, duration_ms, read_json

__all__ = ["ExecTap", "ExecTransform"]

_MOST_RESULT_BYTES = 2**20
_INFO_CHARACTERS = 2**16


class _Exec:
    def __init__(self, settings: ExecSettings, *, program: Program, clock: Clock) -> None:
        program.require()
        self._program = program
        self._clock = clock
        self._timeout_ms = duration_ms(settings.timeout)
        self._success = settings.success or [0]
        self._result = settings.result

    async def _run(
        self, settings: dict[str, Value], *, needs_stdout: bool
    ) -> tuple[Finished, list[str]]:
        program, invocation = self._program, _invocation(settings)
        if files := [_argument(name) for name in settings.get("outputs", ())]:
            files = await self._clock.in_thread(program.make_room_for, invocation.cwd, files)
        finished = await program.run(
            invocation,
            stdin=as_text(settings.get("stdin")).encode(),
            timeout_ms=self._timeout_ms,
            max_stdout=_MOST_RESULT_BYTES,
            keeps_end=not needs_stdout,
        )
        said = finished.last_words and f": {finished.last_words}"
        if finished.exit.code < 0 or finished.exit.code not in self._success:
            hint = "if that code is no failure, list it in 'success'"
            if finished.exit.code < 0:
                hint = "it crashed or was killed, as happens when memory runs out"
            raise StepError("exit", f"{invocation.command} {finished.exit}{said}", hint=hint)
        if files and (missing := await self._clock.in_thread(program.missing_among, files)):
            message = f"{invocation.command} did not write {', '.join(missing)}{said}"
            raise StepError("exit", message, hint="paths in 'outputs' start at 'cwd'")
        return finished, files


class ExecTap(_Exec):
    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._run(settings, needs_stdout=False)
        return data


class ExecTransform(_Exec):
    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        finished, files = await self._run(settings, needs_stdout=self._result != "info")
        stdout = finished.stdout.decode(errors="replace")
        if self._result == "text":
            return stdout
        if self._result == "json":
            return _parsed(stdout, as_text(settings["command"]))
        return {
            "exit_code": finished.exit.code,
            "stdout": stdout[-_INFO_CHARACTERS:],
            "stderr": finished.stderr.decode(errors="replace")[-_INFO_CHARACTERS:],
            "duration_ms": finished.duration_ms,
            "files": files,
        }


def _invocation(settings: dict[str, Value]) -> Invocation:
    # Running in the default folder instead could act on the wrong files.
    if settings.get("cwd") == "":
        hint = "give it a fallback, such as default(data.folder, '.')"
        raise StepError("encode", "'cwd' has no value for this packet", hint=hint)
    return Invocation(
        command=as_text(settings.get("command")),
        args=[_argument(each) for each in settings.get("args", ())],
        cwd=settings.get("cwd"),
        env={name: _argument(value) for name, value in settings.get("env", {}).items()},
    )


def _argument(value: Value) -> str:
    return "null" if value is None else as_text(value)


def _parsed(stdout: str, command: str) -> Value:
    try:
        return read_json(stdout)
    except JsonError as error:
        message = f"what {command} printed is not JSON: {error.message}"
        hint = "have it print one JSON value and log to stderr, or set 'result' to text"
        raise StepError("decode", message, hint=hint) from None
