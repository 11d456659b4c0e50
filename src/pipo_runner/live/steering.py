"""The pipeline's own state, and the ways in which it changes: pauses, jams and endings."""

from collections.abc import Sequence
from typing import Literal

import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, iso_time
from pipo_runner.flow.lifecycle import PIPELINE_MOVES, PipelineState
from pipo_runner.flow.moves import Hold, Transition
from pipo_runner.flow.units import step_name
from pipo_runner.journal.statements import end_for_good, set_fact
from pipo_runner.live.changes import Change
from pipo_runner.live.commits import Commits, Ticket
from pipo_runner.live.terminal import Log
from pipo_runner.live.waiting import Bell, Clock
from pipo_runner.scheduler.scheduler import Scheduler

__all__ = ["Steering"]


class Steering:
    def __init__(self, scheduler: Scheduler, commits: Commits, *, log: Log, now: Clock) -> None:
        self.state: PipelineState = "starting"
        self.paused_reason: str | None = None  # it outlasts a drain and a stop
        self.budget_pause: Value = None  # which cap it is for, and when it ends
        self.note: str | None = None  # for the status
        self.jam: dict[str, Value] | None = None
        self.started_at = self.active_since = 0
        self.ending: Literal["drain", "stop", "halt"] | None = None
        self.why_it_ends = "the pipeline is stopping"
        self.restart: Change | None = None  # what to start once it has stopped
        self.is_for_good = False  # else an engine starts it again
        self.must_end = trio.Event()
        self.must_stop = trio.Event()
        self.changed = Bell()
        self._scheduler = scheduler
        self._commits = commits
        self._log = log
        self._now = now

    def started(self, detail: Value, *, paused: Value) -> None:
        self.started_at = self.active_since = self._now()
        self._become("active")
        self._commits.add_event("pipeline.started", detail)
        if paused:
            reason, budget = paused["reason"], paused.get("budget")
            self.pause(reason, flush=False, detail={"restored": True}, budget=budget)

    def pause(
        self, reason: str, *, flush: bool = True, detail: Value = None, budget: Value = None
    ) -> Ticket | None:
        """Any other pause takes the place of one for the budget, whose timer must not end it."""
        if self.paused_reason and (budget or not self.budget_pause):
            return None
        self.paused_reason, self.budget_pause = reason, budget
        self._scheduler.pause(flush=flush)
        if self.state == "active":
            self._become("paused")
        why = f": {budget['message']}, until {iso_time(budget['resume_at'])}" if budget else ""
        self._log.warn(
            f"paused ({reason}){why}; it takes packets in, and `pipo resume` lets them go on"
        )
        fact = set_fact("paused", {"reason": reason, **({"budget": budget} if budget else {})})
        return self._commits.add_event(
            "pipeline.paused", {"reason": reason, **(detail or {})}, fact
        )

    def resume(self, detail: Value = None) -> Ticket | None:
        self.require_running()
        if not self.paused_reason:
            return None
        self.paused_reason, self.jam, self.active_since = None, None, self._now()
        self.budget_pause = None
        self._become("active")
        self._scheduler.resume(self._now())
        self._log.info("resumed")
        return self._commits.add_event("pipeline.resumed", detail, set_fact("paused", None))

    def obey_holds(self, moves: Sequence[Transition]) -> None:
        for move in moves:
            if isinstance(move.next, Hold) and move.next.how in ("pause", "halt"):
                step = step_name(move.unit.cursor)
                if move.next.how == "pause":
                    self.pause(f"error at {step}", flush=False)
                elif self.ending != "halt":
                    self._scheduler.pause(flush=False)
                    self.note = f"halted by {move.unit.id} at {step}"
                    self._log.error(self.note)
                    self._end("halt")

    def drain(self, why: str | None = None, *, for_good: bool = True) -> None:
        """Take no more packets, finish those that can finish soon, then stop."""
        self.restart = None
        if for_good:
            self._settle_for_good()
        if not self.ending:
            self.why_it_ends = why or self.why_it_ends
            self._end("drain")

    def drain_and_restart(self, change: Change) -> None:
        self.drain("the pipeline is restarting", for_good=False)
        self.restart = change

    def stop(self, why: str | None = None, *, for_good: bool = True) -> None:
        """Stop now. Pending packets resume at the next start."""
        if for_good:
            self._settle_for_good()
        if self.ending != "halt":
            self.why_it_ends = why or self.why_it_ends
            self._end("stop")

    def draining(self) -> Ticket:
        self._become("draining")
        self._scheduler.dispatch.is_draining = True
        return self._commits.add_event("pipeline.draining")

    def ended(self) -> Ticket:
        self._become("failed" if self.ending == "halt" else "stopped")
        if self.restart:
            return self._commits.add_event("pipeline.stopped", {"reason": "restart"})
        if self.state == "failed":
            return self._commits.add_event(
                "pipeline.failed", {"message": self.note}, *end_for_good()
            )
        if self.is_for_good:
            return self._commits.add_event("pipeline.stopped", None, *end_for_good())
        return self._commits.add_event("pipeline.stopped", {"reason": "signal"})

    def require_running(self) -> None:
        if self.state == "starting":
            raise PipoError("unavailable", "the pipeline is starting", hint="try again in a moment")
        if self.ending:
            raise PipoError("invalid_state", self.why_it_ends, hint="try again once it has started")

    def _settle_for_good(self) -> None:
        """In the journal at once, so that a crash during the drain does not undo the stop."""
        if not self.is_for_good and self.state not in ("stopped", "failed"):
            self.is_for_good = True
            self._commits.add_statements(set_fact("stopping", True))

    def _end(self, how: Literal["drain", "stop", "halt"]) -> None:
        self.ending = how
        self.must_end.set()
        if how != "drain":
            self.restart = None
            self.must_stop.set()

    def _become(self, state: PipelineState) -> None:
        assert state in PIPELINE_MOVES[self.state], (self.state, state)
        self.state = state
        self.changed.ring()
