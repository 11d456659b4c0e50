"""A pipeline's graph and activity: from its runner, whose counters are ahead, or its journal."""

from functools import partial

from pipo_engine.engine import Engine
from pipo_engine.views.runners import PATIENCE_S
from pipo_lang.values import Value
from pipo_runner.compiler.child import compile_in_child
from pipo_runner.history.graphs import graph_from
from pipo_runner.operations.handling import OperationError

__all__ = ["activity_of", "graph_of"]


async def activity_of(engine: Engine, name: str, limit: int) -> Value:
    pipeline = await engine.supervisor.one(name)
    if not engine.home.has_pipeline(name):
        return {"events": []}
    return (await pipeline.ask("activity", {"limit": limit}, patience_s=PATIENCE_S)).result


async def graph_of(engine: Engine, name: str) -> Value:
    """A pipeline whose first start failed has no journal, so its file is drawn."""
    pipeline = await engine.supervisor.one(name)
    file = engine.supervisor.info(pipeline)["file"]
    if engine.home.has_pipeline(name) or not file:
        return (await pipeline.ask("graph", patience_s=PATIENCE_S)).result | {"source": "journal"}
    compiling = partial(compile_in_child, file, home=engine.home)
    _, plan = await engine.threads.run(compiling, abandon=True)
    if not plan:
        raise OperationError(
            "invalid_pipeline", f"{file} has errors", hint=f"run `pipo check {file}`"
        )
    drawn = graph_from(plan.definition, plan.source, version=None, passes={}, mask=str)
    return drawn | {"source": "file"}
