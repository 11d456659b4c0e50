"""The `command` input: keep a program running, and make a packet of each line that it prints."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.program import Exit, Invocation, Program
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.command.backlog import Backlog
from pipo_connectors.command.manifest import CommandSettings
from pipo_connectors.command.stderr import StderrLog
from pipo_connectors.failures import StepError
from pipo_connectors.formats.errors import FormatError
from pipo_connectors.formats.lines import Line, LineSplitter, data_of
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Input
from pipo_lang.values import Value, duration_text

__all__ = ["CommandInput"]

_FIRST_WAIT_MS = 1_000
_LONGEST_WAIT_MS = 60_000
_HEALTHY_MS = 60_000
_SAVING_MS = 2_000


class CommandInput:
    def __init__(
        self,
        settings: CommandSettings,
        block: Input,
        *,
        program: Program,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        program.require(settings.command, cwd=settings.cwd)
        self._settings = settings
        self._invocation = Invocation(
            command=settings.command, args=settings.args, cwd=settings.cwd, env=settings.env
        )
        self._program = program
        self._backlog = Backlog(intake, memory, trail, source=settings.command)
        self._clock = clock
        self._trail = trail

    async def run(self) -> None:
        try:
            await self._backlog.resume()
            await self._keep_running()
        finally:
            with self._clock.within(_SAVING_MS) as saving:
                saving.shield = True
                await self._backlog.save()

    async def _keep_running(self) -> None:
        wait, restart = _FIRST_WAIT_MS, self._settings.restart
        while True:
            started = self._clock.steady()
            ending, hint = await self._run_once()
            if self._clock.steady() - started >= _HEALTHY_MS:
                wait = _FIRST_WAIT_MS
            goes_on = restart == "always" or (restart == "on-failure" and hint is not None)
            ending += f"; it restarts in {duration_text(wait)}" if goes_on else "; it stays stopped"
            if hint is None:
                self._trail.log("info", ending)
            else:
                self._trail.failed(PipoError("exit", ending, hint=hint))
            if not goes_on:
                return
            await self._clock.sleep(wait)
            wait = min(2 * wait, _LONGEST_WAIT_MS)

    async def _run_once(self) -> tuple[str, str | None]:
        """How it ended, and a hint if that is a failure."""
        stderr = StderrLog(self._trail, self._clock)
        try:
            exit = await self._read(stderr)
        except StepError as error:
            return error.message, error.hint
        finally:
            stderr.finish()
        said = stderr.last_line and f": {stderr.last_line}"
        hint = "run it by hand to see why" if exit.code else None
        return f"{self._settings.command} {exit}{said}", hint

    async def _read(self, stderr: StderrLog) -> Exit:
        lines, backlog, child = LineSplitter(), self._backlog, None
        try:
            async with self._program.start(self._invocation, on_stderr=stderr.feed) as child:
                while chunk := await child.read():
                    backlog.hold(self._parsed(lines.feed(chunk)))
                    await backlog.feed()
                exit = await child.wait()
        finally:
            if child:
                backlog.hold(self._parsed(lines.feed(child.unread)))
        if exit.code >= 0:
            backlog.hold(self._parsed(lines.finish()))
            await backlog.feed()
        elif lines.finish():
            message = f"{self._settings.command} was killed in the middle of a line"
            self._trail.skipped(PipoError("decode", message, hint="that part is left out"))
        return exit

    def _parsed(self, lines: Sequence[Line]) -> list[Value]:
        if self._settings.parse == "text":
            return [data_of(line, "text") for line in lines]
        values = []
        for line in lines:
            try:
                if line.text.strip():
                    values.append(data_of(line, "json"))
            except FormatError as error:
                self._trail.skipped(error)
        return values
