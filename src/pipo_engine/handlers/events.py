"""List events for a caller that polls."""

from functools import partial

from pipo_engine.engine import Engine
from pipo_engine.operations.events import Poll
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    return {"events": partial(_events, engine)}


async def _events(engine: Engine, args: Poll, progress: Progress) -> Value:
    from pipo_engine.events.polling import poll

    return await poll(engine, args)
