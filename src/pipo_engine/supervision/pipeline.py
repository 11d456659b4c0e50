"""One supervised pipeline, and every way in which its state changes.

stopped, failed, crashed ─ start ─► starting ─► running ─ stop ─► stopping ─► stopped
                                       ▲           ├─ a halt ─► failed
                                    backoff ◄──────┴─ any other end, or crashed if too often

A runner that is found alive is `running`, or `unreachable` until it answers. The journal says
whether an end was meant, so it makes no difference who started the runner.
"""

import signal
from contextlib import suppress
from functools import partial

import trio

from pipo_engine.operations.lifecycle import Outcome, State
from pipo_engine.stamps import Stamp, journal_stamp
from pipo_engine.supervision.asking import Asking
from pipo_engine.supervision.backoff import Backoff
from pipo_engine.supervision.process import Exit, Process
from pipo_engine.supervision.surroundings import Surroundings
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms, duration_text
from pipo_runner.control.registry import read_entry, remove_entry
from pipo_runner.live.waiting import Bell, now_ms
from pipo_runner.plan import Plan
from pipo_runner.supervised.orders import Options
from pipo_runner.supervised.wishes import Wish, read_wish, record_stop

__all__ = ["Pipeline"]

_HANDSHAKE_S = 2
_AT_REST = ("stopped", "failed", "crashed")


class Pipeline:
    def __init__(self, name: str, surroundings: Surroundings) -> None:
        self.name = name
        self.state: State = "stopped"
        self.error: PipoError | None = None
        self.wish = Wish()
        self.process: Process | None = None
        self.is_adopted = False
        self.restarts = self.stops_asked = 0
        self.last_exit: tuple[Exit, int] | None = None  # and when
        self.next_restart_at: int | None = None
        self.ask = Asking(name, surroundings)
        self._around = surroundings
        self._turn = trio.Lock()  # held by whoever starts, adopts or stops
        self._changed = Bell()
        self._backoff = Backoff(surroundings.settings.restart)
        self._restart_due = trio.CancelScope()
        self._stopped_by: str | None = None
        self._journal_seen: Stamp | None = None

    @property
    def is_at_rest(self) -> bool:
        return self.state in _AT_REST

    @property
    def is_taken(self) -> bool:
        """Someone is starting, adopting or stopping it."""
        return self._turn.locked()

    async def start(self, plan: Plan | None, options: Options) -> None:
        """Without a plan, from the stored version. Raises `PipoError`."""
        with trio.move_on_after(duration_ms(self._around.settings.start_timeout) / 1000):
            await self.while_in("stopping")
        async with self._turn:
            if self._around.is_closing:
                raise PipoError("unavailable", "the engine is stopping", hint="try again shortly")
            await self._look()
            if self.process:
                message = f"{self.name} is already {self.state} (process {self.process.pid})"
                hint = f"`pipo apply` gives it an edited file, as does `pipo restart {self.name}`"
                raise PipoError("conflict", message, hint=hint)
            self._restart_due.cancel()
            self._backoff, self.restarts = Backoff(self._around.settings.restart), 0
            try:
                await self._launch(plan, options)
            except PipoError as error:
                if plan and not self.wish.file:
                    self.wish = Wish(file=plan.file, trouble=self.wish.trouble)
                self._become("failed", error)
                raise

    async def stop(self, *, now: bool, by: str) -> None:
        """End it for good. This returns once the runner has been told."""
        self.stops_asked += 1
        async with self._turn:
            await self._look()
            if self.state == "unreachable" and self.error:
                raise self.error
            if not (process := self.process):
                self._restart_due.cancel()
                await self._record_stop("crashed", by)
                self._become("stopped")
                return
            self._stopped_by = by
            self._expect_end(process, now=now)
            try:
                await self.ask("stop" if now else "drain", patience_s=_HANDSHAKE_S)
            except (PipoError, OSError):
                process.send(signal.SIGTERM)

    async def put_down(self, *, now: bool) -> None:
        """As the engine stops. The pipeline stays wanted, so the next engine starts it."""
        async with self._turn:
            self._restart_due.cancel()
            if not (self.process and self.belongs_to_the_engine):
                return
            if now or self.state != "stopping":
                self.process.send(signal.SIGTERM)  # its first drains, and its second stops
                self._expect_end(self.process, now=now)
        await self.while_in("stopping")

    @property
    def belongs_to_the_engine(self) -> bool:
        """It neither is detached nor runs in someone's terminal."""
        is_reachable = self.state != "unreachable"
        return is_reachable and self.wish.is_supervised and not self.wish.options.detached

    async def attach(self) -> Outcome | None:
        """Take up a live runner, or replace a dead one. None if there is nothing to do."""
        async with self._turn:
            if self.process and self.state != "unreachable":
                return "supervised"
            had_entry = read_entry(self._around.home, self.name) is not None
            await (self._shake_hands(self.process) if self.process else self._look())
            if self.process:
                return "unreachable" if self.state == "unreachable" else "adopted"
            if self.wish.is_wanted and not self._around.is_closing:
                self._restart_due.cancel()
                await self._restart()
                return "restarted" if self.process else "failed"
            remove_entry(self._around.home, self.name)
            return "removed" if had_entry else None

    async def look(self) -> None:
        """Notice what was done without this engine, such as a `pipo run`."""
        if not (self.process or self.is_taken):
            async with self._turn:
                await self._look()

    async def while_in(self, state: State) -> None:
        while self.state == state:
            await self._changed.wait()

    async def _look(self) -> None:
        if self.process:
            return
        if await self._read_journal() and self.state in ("stopped", "failed"):
            self._come_to_rest()
        entry = read_entry(self._around.home, self.name)
        if entry and entry.is_alive:
            self._restart_due.cancel()
            process = Process(entry.pid, entry.proc_start)
            self._follow(process, is_adopted=True)
            await self._shake_hands(process)
            if self.state == "unreachable":
                self._around.note(self.name, f"process {entry.pid} does not answer", level="warn")
                self._around.nursery.start_soon(self._keep_knocking, process)

    async def _shake_hands(self, process: Process) -> None:
        hello = {}
        with suppress(PipoError, OSError):
            hello = (await self.ask("hello", patience_s=_HANDSHAKE_S)).result
        if self.process is not process or self.state in ("running", "stopping"):
            return  # it has ended, or another handshake has overtaken this one
        if (hello.get("pipeline"), hello.get("pid")) == (self.name, process.pid):
            self._around.note(self.name, f"attached to process {process.pid}")
            self._become("running")
        elif self.state != "unreachable":
            message = f"process {process.pid} is alive, but does not answer as {self.name}"
            hint = f"if it is suspended, `kill -CONT {process.pid}`; if it hangs, kill it"
            self._become("unreachable", PipoError("invalid_state", message, hint=hint))

    async def _keep_knocking(self, process: Process) -> None:
        while self.process is process and self.state == "unreachable":
            await trio.sleep(_HANDSHAKE_S)
            await self._shake_hands(process)

    async def _launch(self, plan: Plan | None, options: Options) -> None:
        around = self._around
        if not plan:
            around.require_variables(self.name, self.wish.secret_references)
        self._become("starting")
        order = await around.threads.run(around.order, self.name, plan, options)
        process = await around.launcher.launch(order)
        await self._read_journal()
        self._follow(process, is_adopted=False)
        around.note(self.name, f"started as process {process.pid}")
        self._become("running")

    def _follow(self, process: Process, *, is_adopted: bool) -> None:
        self.process, self.is_adopted, self._stopped_by = process, is_adopted, None
        self._around.nursery.start_soon(self._see_out, process)

    async def _see_out(self, process: Process) -> None:
        began = trio.current_time()
        exit = await process.ended()
        self.last_exit = exit, now_ms()
        await self._read_journal()
        if self._stopped_by:
            await self._record_stop("killed", self._stopped_by)
        self.process = None
        has_crashed = self.wish.is_wanted and exit.code != 2
        if has_crashed and not (self._stopped_by or self._around.is_closing):
            hint = f"see `pipo logs {self.name}`"
            error = PipoError("crashed", f"its runner {exit}", hint=hint)
            self._restart_later(error, ran_for=trio.current_time() - began)
        else:
            self._around.note(self.name, f"its runner {exit}")
            self._come_to_rest()

    def _expect_end(self, process: Process, *, now: bool) -> None:
        async def kill_after(seconds: float) -> None:
            with trio.move_on_after(seconds):
                while self.process is process:
                    await self._changed.wait()
                return
            late = f"it did not stop within {duration_text(seconds * 1000)}, and is killed"
            self._around.note(self.name, late, level="warn")
            process.send(signal.SIGKILL)

        self._become("stopping")
        patience = duration_ms(self._around.settings.stop_timeout) / 1000
        self._around.nursery.start_soon(
            kill_after, patience + (0 if now else self.wish.drain_timeout_s)
        )

    def _restart_later(self, error: PipoError, *, ran_for: float) -> None:
        async def restart_after(seconds: float, due: trio.CancelScope) -> None:
            with due:
                await trio.sleep(seconds)
            async with self._turn:
                if not due.cancel_called:
                    await self._look()
                    await self._restart()

        wait = self._backoff.after_crash(trio.current_time(), ran_for=ran_for)
        if wait is None:
            self._around.note(self.name, f"{error.message}; giving up on it", level="error")
            hint = f"{error.hint}; then `pipo start {self.name}`"
            self._become("crashed", PipoError(error.code, error.message, hint=hint))
            return
        again = f"{error.message}; starting it again in {duration_text(wait * 1000)}"
        self._around.note(self.name, again, level="warn")
        self._restart_due = trio.CancelScope()
        self._around.nursery.start_soon(restart_after, wait, self._restart_due)
        self._become("backoff", error, next_restart_at=now_ms() + round(wait * 1000))

    async def _restart(self) -> None:
        if self.process or self._around.is_closing:
            return
        if not self.wish.is_wanted:
            self._come_to_rest()
            return
        self.restarts += 1
        try:
            await self._launch(None, self.wish.options)
        except PipoError as error:
            self._restart_later(error, ran_for=0)

    async def _record_stop(self, reason: str, by: str) -> None:
        around = self._around
        if self.wish.is_wanted:
            record = partial(record_stop, reason=reason, by=by, now=now_ms())
            try:
                await around.threads.run(record, around.home, self.name)
            except (PipoError, OSError) as error:
                doubt = f"the next engine may start it again: {error}"
                around.note(self.name, doubt, level="error")
            await self._read_journal()
        remove_entry(around.home, self.name)

    async def _read_journal(self) -> bool:
        """False if it says the same as before."""
        around, before = self._around, self.wish
        seen = journal_stamp(around.home.journal_of(self.name))
        if seen and seen == self._journal_seen:
            return False
        self.wish = await around.threads.run(read_wish, around.home, self.name, before)
        may_pass = self.wish.trouble and self.wish.trouble.code == "unavailable"
        self._journal_seen = None if may_pass else seen
        around.secret_references.update(self.wish.secret_references)
        return self.wish != before

    def _come_to_rest(self) -> None:
        trouble = self.wish.trouble
        self._become("failed" if trouble else "stopped", trouble)

    def _become(
        self, state: State, error: PipoError | None = None, *, next_restart_at: int | None = None
    ) -> None:
        self.state, self.error, self.next_restart_at = state, error, next_restart_at
        self._changed.ring()
        for watcher in self._around.watchers:
            watcher(self.name)
