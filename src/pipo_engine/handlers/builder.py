"""Answer the builder. Its code is imported when it is first used."""

from functools import partial

from pipo_engine.engine import Engine
from pipo_engine.operations.builder import OPERATIONS
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    return {each.name: partial(_answer, engine, each.name) for each in OPERATIONS}


async def _answer(engine: Engine, op: str, args: object, progress: Progress) -> Value:
    from pipo_engine.builder.workshop import Workshop

    return await getattr(engine.part(Workshop), op.removeprefix("builder_"))(args)
