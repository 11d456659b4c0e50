"""Save a real packet as a test of its pipeline."""

from functools import partial

from pipo_engine.engine import Engine
from pipo_engine.operations.fixtures import SaveFixture
from pipo_lang.values import Value
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    return {"save_fixture": partial(_save_fixture, engine)}


async def _save_fixture(engine: Engine, args: SaveFixture, progress: Progress) -> Value:
    from pipo_engine.editing.fixtures import save_fixture

    return await save_fixture(engine, args)
