"""The operations that only read."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import trio

from pipo_lang.values import Value, iso_time
from pipo_runner.flow.units import step_name
from pipo_runner.history.view import History
from pipo_runner.live.budget.days import day_at
from pipo_runner.live.parts import Parts
from pipo_runner.operations.arguments import Nothing, Series
from pipo_runner.operations.handling import Progress
from pipo_runner.operations.results import PROTOCOL

__all__ = ["Looking"]

_LONGEST_DAY_MS = 26 * 3_600_000


@attrs.define(eq=False)
class Looking:
    _parts: Parts
    _history: History
    _port: int | None
    _addresses: Sequence[str]
    _turn: trio.Lock = attrs.Factory(trio.Lock)

    async def hello(self, args: Nothing, progress: Progress) -> Value:
        from pipo_runner.operations.table import OPERATIONS

        steering, graph = self._parts.steering, self._parts.versions.in_force
        return {
            "protocol": PROTOCOL,
            "pipeline": graph.plan.name,
            "version": graph.version,
            "pid": os.getpid(),
            "state": steering.state,
            "status": "jammed" if steering.jam and steering.state == "active" else steering.state,
            "started_at": iso_time(steering.started_at),
            "socket": self._parts.setting.home.socket_of(graph.plan.name),
            "ops": list(OPERATIONS),
        }

    async def status(self, args: Nothing, progress: Progress) -> Value:
        """Its reads are short, and a thread would cost more than all of them."""
        parts = self._parts
        steering, graph, gauge = parts.steering, parts.versions.in_force, parts.gauge
        jam, budget = steering.jam, steering.budget_pause
        stats = gauge.stats(
            parts.now(),
            meter=parts.meter.figures(),
            nodes=list(graph.nodes),
            started_at=steering.started_at,
        ) | {
            "stalled": jam and {"node": jam["node"], "since": jam["since"]},
            "agent_spend_today": self._spent_today(),
            "this_run": parts.meter.this_run(),
        }
        vias = ", ".join(entry.via for entry in graph.inputs.values())
        return await self.hello(args, progress) | {
            "paused_reason": steering.paused_reason,
            "stats": stats,
            "budget_resumes_at": iso_time(budget["resume_at"]) if budget else None,
            "outages": [
                {
                    "step": step_name(each.step),
                    "version": each.version,
                    "held": len(each.guard.held),
                }
                for each in parts.scheduler.dispatch.outages
            ],
            "partitions": parts.ledger.figures(),
            "note": jam["message"] if jam else steering.note,
            "awaiting_ack": gauge.count("verifying") if graph.output.awaits_ack else 0,
            "input": graph.mask(", ".join(self._addresses)) or vias,
            "listen": self._port,
            "last_seq": gauge.last_seq(),
        }

    async def versions(self, args: Nothing, progress: Progress) -> Value:
        current = self._parts.versions.in_force.version
        return await self._in_turn(lambda: self._history.versions(args, current))

    async def series(self, args: Series, progress: Progress) -> Value:
        now, recent = self._parts.now(), self._parts.meter.sampler.recent()
        return await self._in_turn(lambda: self._history.series(args, now, recent))

    async def read(self, name: str, args: object, progress: Progress) -> Value:
        return await self._in_turn(lambda: getattr(self._history, name)(args))

    async def read_with_meter(self, name: str, args: object, progress: Progress) -> Value:
        meter = self._parts.meter.figures()
        return await self._in_turn(lambda: getattr(self._history, name)(args, meter))

    def _spent_today(self) -> float:
        parts, now = self._parts, self._parts.now()
        # Most pipelines spend nothing, and so never load the time zones.
        if not parts.gauge.dollars_in(now - _LONGEST_DAY_MS, now + _LONGEST_DAY_MS):
            return 0.0
        budget = parts.versions.in_force.pipeline.agent_budget
        zone = parts.setting.config.engine.timezone
        return parts.gauge.dollars_in(*day_at(now, zone, budget.reset_at if budget else "00:00"))

    async def _in_turn(self, job: Callable[[], Any]) -> Any:
        async with self._turn:
            return await self._parts.threads.run(job)
