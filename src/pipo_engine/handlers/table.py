"""Gather the handlers, and give each what every operation needs around it."""

import outcome
import trio

from pipo_engine.engine import Engine
from pipo_engine.handlers import (
    approvals,
    authoring,
    bots,
    builder,
    events,
    fixtures,
    lifecycle,
    owner,
    settings,
    views,
)
from pipo_lang.errors import lone_error
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]

_WHILE_STARTING = ("engine", "stop_engine")


def handlers_for(engine: Engine) -> dict[str, Handler]:
    areas = (
        lifecycle,
        views,
        events,
        settings,
        bots,
        owner,
        approvals,
        authoring,
        fixtures,
        builder,
    )
    handlers = {
        op: _attended(engine, op, handler)
        for make in (*(area.handlers_for for area in areas), engine.extension.handlers_for)
        for op, handler in make(engine).items()
    }
    assert handlers.keys() == engine.operations.keys()
    return handlers


def _attended(engine: Engine, op: str, handler: Handler) -> Handler:
    async def awake(args: object, progress: Progress) -> Value:
        with engine.wakefulness.held(), lone_error():
            if op not in _WHILE_STARTING:
                await engine.ready.wait()
            return await handler(args, progress)

    async def seen_through(args: object, progress: Progress) -> Value:
        """A caller that hangs up must not leave a pipeline half started."""
        ended: list[outcome.Outcome[Value]] = []
        has_ended = trio.Event()

        async def run() -> None:
            try:
                ended.append(outcome.Value(await awake(args, progress)))
            except Exception as error:  # noqa: BLE001 - it is the caller's
                ended.append(outcome.Error(error))
            has_ended.set()

        engine.nursery.start_soon(run)
        await has_ended.wait()
        return ended[0].unwrap()

    return awake if engine.operations[op].scope == "read" else seen_through
