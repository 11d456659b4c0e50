"""A pipeline's graph and activity: from its runner, whose counters are ahead, or its journal."""

from functools import partial

import trio

from pipo_engine.engine import Engine
from pipo_engine.views.runners import PATIENCE_S
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.compiler.child import compile_in_child
from pipo_runner.history.graphs import graph_from

__all__ = ["activity_of", "graph_of"]


async def activity_of(engine: Engine, name: str, limit: int) -> Value:
    pipeline = await engine.supervisor.one(name)
    if not engine.home.has_pipeline(name):
        return {"events": []}
    return (await pipeline.ask("activity", {"limit": limit}, patience_s=PATIENCE_S)).result


async def graph_of(engine: Engine, name: str) -> Value:
    """A pipeline whose first start failed has no journal, so its file is drawn."""
    pipeline = await engine.supervisor.one(name)
    if engine.home.has_pipeline(name):
        return (await pipeline.ask("graph", patience_s=PATIENCE_S)).result | {"source": "journal"}
    if not (file := engine.supervisor.info(pipeline)["file"]):
        raise PipoError("not_found", f"{name} has never run", hint="start it from its file")
    async with engine.part(_turn_to_compile):
        _, plan = await engine.threads.run(partial(compile_in_child, file, home=engine.home))
    if not plan:
        raise PipoError("invalid_pipeline", f"{file} has errors", hint=f"run `pipo check {file}`")
    drawn = graph_from(plan.definition, plan.source, version=None, passes={}, mask=str)
    return drawn | {"source": "file"}


def _turn_to_compile(engine: Engine) -> trio.Lock:
    """Each compilation is a process."""
    return trio.Lock()
