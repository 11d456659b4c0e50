"""One command's way to the engine, which may be asleep, starting, stopping or not to be had.

A request is sent again only if it is a read, or is known not to have been performed.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pipo_cli.engine.waiting import NoEngine, silence_of
from pipo_cli.invocation import Invocation
from pipo_cli.reporting import show_error
from pipo_cli.spinner import spinner
from pipo_engine.presence import find_engine
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.control.client import NoAnswer, NoRunner, ask_process
from pipo_runner.home import ENGINE

if TYPE_CHECKING:
    from pipo_cli.engine.starting import Flags, Ready

__all__ = ["EngineLink"]

_TRIES = 3
_READ_PATIENCE_S = 15  # more than the engine has for a silent runner
_CHANGE_PATIENCE_S = 3600  # a restart says nothing during its drain


class EngineLink:
    def __init__(self, invocation: Invocation) -> None:
        self.declined_by: Literal["--no-engine", "PIPO_NO_ENGINE"] | None = None
        self.may_start = True
        self.has_answered = False  # the latest request
        self.trouble: NoEngine | None = None  # why the command does without
        self._invocation = invocation
        self._home = invocation.home
        self._is_missed = False

    @property
    def state(self) -> Literal["up", "down"]:
        if self.declined_by or self._is_missed:
            return "down"
        return "up" if self.has_answered or find_engine(self._home) else "down"

    def read(self, op: str, /, **args: Value) -> Value:
        """One round trip if an engine is there. A stopping one still answers. Raises `NoEngine`."""
        for attempt in range(_TRIES):
            presence = None if self.declined_by or self.trouble else find_engine(self._home)
            if attempt or not presence:
                presence = self._ready_for(op, args).found.presence
            try:
                return self._ask(op, args, is_read=True, patience_s=_READ_PATIENCE_S)
            except NoAnswer as silence:
                if silence.code == "timeout":
                    break
        assert presence
        raise silence_of(presence)

    def change(
        self,
        op: str,
        args: dict[str, Value],
        *,
        progress: Callable[[int, int], None] | None = None,
        label: str | None = None,
    ) -> Value:
        """The label is for a spinner. Raises `NoEngine`."""
        for _ in range(_TRIES):
            # Asking whether it is ready also starts its idle time again.
            self._ready_for(op, args)
            try:
                with spinner(self._invocation, label):
                    return self._ask(
                        op, args, is_read=False, patience_s=_CHANGE_PATIENCE_S, progress=progress
                    )
            except PipoError as error:
                if not (isinstance(error, NoRunner) or error.message == "the engine is stopping"):
                    raise
        raise NoEngine("engine_down", "the engine keeps stopping", hint="see `pipo logs engine`")

    def ready(self, flags: "Flags | None" = None) -> "Ready":
        """Raises `NoEngine`."""
        from pipo_cli.engine.starting import ready_engine

        self._require_allowed()
        label = "waiting for the engine" if find_engine(self._home) else "starting the engine"
        with spinner(self._invocation, label):
            ready = ready_engine(self._home, flags or {})
        if taken := ready.taken_port:
            instead = (
                f"port {taken} is taken, so the engine listens on {ready.found.presence.listen}"
            )
            self._invocation.announce("warning", f"warning: {instead}", err=True)
        return ready

    def do_without(self, why: NoEngine) -> None:
        """Warn once. The command's later requests will not try again."""
        self._is_missed, self.has_answered = True, False
        if self.may_start and not (self.declined_by or self.trouble):
            show_error(self._invocation, "warning", "warning: ", why)
            self._invocation.hint(why.hint)
        self.trouble = why

    def look_again(self) -> None:
        """For a command that goes on and on: it must not undo a `pipo engine stop`."""
        self.trouble = None
        self.may_start = self.has_answered = self._is_missed = False

    def note_if_absent(self) -> None:
        """For a command that asks the engine nothing."""
        self._is_missed = not find_engine(self._home)

    def say_if_down(self, *, err: bool = False) -> None:
        is_quiet = self._invocation.as_json or self.declined_by == "PIPO_NO_ENGINE"
        if not is_quiet and (self.declined_by or self._is_missed):
            self._invocation.say("engine: down", err=err)

    def _ready_for(self, op: str, args: dict[str, Value]) -> "Ready":
        self._require_allowed()
        if not find_engine(self._home):
            from pipo_cli.engine.checking import require_sensible

            require_sensible(self._home, op, args)
        return self.ready()

    def _require_allowed(self) -> None:
        if self.declined_by:
            message = f"this needs the engine, which {self.declined_by} rules out"
            hint = "leave that out, or run a pipeline in the foreground with `pipo run <file>`"
            raise NoEngine("engine_down", message, hint=hint)
        if self.trouble:
            raise self.trouble
        if not self.may_start:
            hint = "start it with `pipo engine start`"
            raise NoEngine("engine_down", "the engine is not running", hint=hint)

    def _ask(
        self,
        op: str,
        args: dict[str, Value],
        *,
        is_read: bool,
        patience_s: float,
        progress: Callable[[int, int], None] | None = None,
    ) -> Value:
        result = ask_process(
            self._home, ENGINE, op, args, is_read=is_read, progress=progress, patience_s=patience_s
        )
        self.has_answered = True
        return result
