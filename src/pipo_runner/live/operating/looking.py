"""The operations that only read."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import trio

from pipo_lang.values import Value, iso_time
from pipo_runner.flow.units import step_name
from pipo_runner.history.view import History
from pipo_runner.live.budget.report import with_spending
from pipo_runner.live.parts import Parts
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Progress
from pipo_runner.operations.results import PROTOCOL

__all__ = ["Looking"]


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
        parts, history = self._parts, self._history
        steering, graph, meter = parts.steering, parts.versions.in_force, parts.meter.figures()

        def figures() -> tuple[Value, int, int]:
            stats = history.stats(
                parts.now(), meter=meter, nodes=list(graph.nodes), started_at=steering.started_at
            )
            awaiting = history.count("verifying") if graph.output.awaits_ack else 0
            return stats, awaiting, history.last_seq()

        stats, awaiting_ack, last_seq = await self._in_turn(figures)
        jam = steering.jam
        vias = ", ".join(entry.via for entry in graph.inputs.values())
        status = await self.hello(args, progress) | {
            "paused_reason": steering.paused_reason,
            "stats": stats | {"stalled": jam and {"node": jam["node"], "since": jam["since"]}},
            "outages": [
                {
                    "step": step_name(each.step),
                    "version": each.version,
                    "held": len(each.guard.held),
                }
                for each in parts.scheduler.dispatch.outages
            ],
            "note": jam["message"] if jam else steering.note,
            "awaiting_ack": awaiting_ack,
            "input": graph.mask(", ".join(self._addresses)) or vias,
            "listen": self._port,
            "last_seq": last_seq,
        }
        home, config = parts.setting.home, parts.setting.config
        return await self._in_turn(lambda: with_spending(status, home, config, parts.now()))

    async def versions(self, args: Nothing, progress: Progress) -> Value:
        current = self._parts.versions.in_force.version
        return await self._in_turn(lambda: self._history.versions(args, current))

    async def read(self, name: str, args: object, progress: Progress) -> Value:
        return await self._in_turn(lambda: getattr(self._history, name)(args))

    async def _in_turn(self, job: Callable[[], Any]) -> Any:
        async with self._turn:
            return await self._parts.threads.run(job)
