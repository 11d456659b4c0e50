"""One question to a coding agent: run it, follow its events, and count what it used."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import ClassVar

import attrs

from pipo_connectors.agents.command_line import CommandLineAgentSettings
from pipo_connectors.agents.reading import json_in
from pipo_connectors.agents.shapes import AnswerShape
from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.program import Exit, Finished, Invocation, Program, Scratch
from pipo_connectors.capabilities.spend import Spend, Usage
from pipo_connectors.failures import StepError
from pipo_connectors.formats.lines import Line, LineSplitter
from pipo_lang.errors import PipoError
from pipo_lang.values import UNDEFINED, JsonError, Value, as_text, duration_ms, read_json

__all__ = ["ProgramAgent", "Transcript"]

_READY_MS = 30_000
_STDERR_BYTES = 3_000


@attrs.define
class Transcript:
    """What matters of all that a program has said so far."""

    usage: Usage | None = None
    model: str | None = None
    text: str = ""  # its last message
    answer: Value = UNDEFINED  # if it gave one apart from the text
    error: str | None = None
    status: Value = None  # the HTTP status behind the error
    stderr: bytes = b""

    def add(self, usage: Usage) -> None:
        self.usage = (self.usage or Usage()) + usage

    def hear_stderr(self, chunk: bytes) -> None:
        self.stderr += chunk
        if len(self.stderr) > _STDERR_BYTES:  # cut between lines, as half a secret is not masked
            self.stderr = self.stderr[-_STDERR_BYTES:].partition(b"\n")[2]


class ProgramAgent(ABC):
    package: ClassVar[str]  # on npm
    ready_test: ClassVar[tuple[str, ...]]
    login_hint: ClassVar[str]
    lists_models: ClassVar[tuple[str, ...]] = ()  # unless the `ready_test` does

    def __init__(
        self,
        settings: CommandLineAgentSettings,
        *,
        schema: Value,
        command: str,
        program: Program,
        spend: Spend,
        clock: Clock,
    ) -> None:
        self.shape = AnswerShape(schema)
        self.allows_tools = settings.allow_tools
        self._settings = settings
        self._command = command
        self._program = program
        self._spend = spend
        self._clock = clock
        self._require_ready(command, program)
        if settings.cwd and "${" not in settings.cwd:
            program.require(command, cwd=settings.cwd)

    @staticmethod
    @abstractmethod
    def is_ready(test: Finished) -> bool: ...

    @staticmethod
    def models_in(listing: Finished) -> list[str]:
        return []

    @abstractmethod
    def arguments(self, model: list[str], papers: Scratch) -> list[str]:
        """`model` is that option with its value, or empty."""

    @abstractmethod
    def hear(self, event: Value, transcript: Transcript) -> None: ...

    def prompt(self, text: str) -> str:
        return self.shape.spelled_out(text)

    def environment(self) -> dict[str, str]:
        return {}

    def papers(self) -> dict[str, bytes]:
        """Files for it to read, which are kept out of its working folder."""
        return {}

    async def collect(self, papers: Scratch, transcript: Transcript) -> None:
        """Take in what it wrote to files."""
        return

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        model, transcript = as_text(settings.get("model") or "") or None, Transcript()
        if model and model.startswith("-"):
            message = "the model's name begins with -, which a program reads as an option"
            raise StepError("breach", message, hint="check with.model and what it reads")
        tab = await self._spend.open_tab(model, key, meta)
        try:
            exit = await self._run(settings, ["--model", model] if model else [], transcript)
        except StepError:
            if transcript.usage:
                await tab.add(transcript.usage, model=transcript.model)
            raise
        if transcript.usage:
            await tab.add(transcript.usage, model=transcript.model)
        if exit.code or transcript.error:
            raise self._failure(exit, transcript)
        answer = transcript.answer
        return self.shape.unwrapped(json_in(transcript.text) if answer is UNDEFINED else answer)

    async def _run(
        self, settings: dict[str, Value], model: list[str], transcript: Transcript
    ) -> Exit:
        program, lines, timeout = self._program, LineSplitter(), self._settings.timeout
        prompt = self.prompt(as_text(settings.get("prompt", ""))).encode()
        async with program.scratch() as empty, program.scratch(self.papers()) as papers:
            invocation = Invocation(
                command=self._command,
                args=self.arguments(model, papers),
                cwd=as_text(settings.get("cwd") or empty.path),
                env=self.environment(),
            )
            started = program.start(invocation, stdin=prompt, on_stderr=transcript.hear_stderr)
            async with started as child:
                with self._clock.within(duration_ms(timeout)):
                    while chunk := await child.read():
                        self._hear_all(lines.feed(chunk), transcript)
                    self._hear_all(lines.finish(), transcript)
                    exit = await child.wait()
                    await self.collect(papers, transcript)
                    return exit
        message = f"{self._command} was killed after {timeout}"
        raise StepError("timeout", message, hint="raise with.timeout, or ask for less")

    def _hear_all(self, lines: list[Line], transcript: Transcript) -> None:
        for line in lines:
            with suppress(JsonError):  # programs mix notices in with their events
                self.hear(read_json(line.text), transcript)

    def _failure(self, exit: Exit, transcript: Transcript) -> StepError:
        said = transcript.error or transcript.stderr.decode(errors="replace").strip()
        message = f"{self._command} {exit if exit.code else 'failed'}" + (said and f": {said}")
        hint = f"see whether {self._command} answers this prompt by hand, or set on_error.retry"
        if type(transcript.status) is int:
            return StepError("status", message, hint=hint, status=transcript.status)
        return StepError("exit", message, hint=hint)

    @classmethod
    def examine(cls, command: str, program: Program) -> tuple[str, list[str]]:
        """Blocks. Gives its version and its models, or raises `PipoError` if it is not ready."""
        version, listing = cls._require_ready(command, program)
        if cls.lists_models:
            with suppress(PipoError):  # it is ready all the same
                listing = _try(program, command, *cls.lists_models)
        return version.last_words, cls.models_in(listing)

    @classmethod
    def _require_ready(cls, command: str, program: Program) -> tuple[Finished, Finished]:
        install = f"install it with `npm install -g {cls.package}`"
        try:
            program.require(command)
        except StepError as error:
            hint = f"{install}, or give its path as the provider's command in config.yaml"
            raise PipoError("config", error.message, hint=hint) from None
        if (version := _try(program, command, "--version")).exit.code:
            message = f"`{command} --version` {version.exit}: {version.last_words}"
            raise PipoError("config", message, hint=install)
        if not cls.is_ready(test := _try(program, command, *cls.ready_test)):
            raise PipoError("config", f"{command} is not logged in", hint=cls.login_hint)
        return version, test


def _try(program: Program, command: str, *args: str) -> Finished:
    # Not in the pipeline's folder, whose files a coding agent would load as its own settings.
    invocation = Invocation(command=command, args=args, cwd="/")
    try:
        return program.run_blocking(invocation, timeout_ms=_READY_MS)
    except StepError as error:
        hint = f"see what `{command} {' '.join(args)}` does in a terminal"
        raise PipoError("config", error.message, hint=hint) from None
