"""Show pipelines, running or not."""

from collections.abc import Awaitable, Callable
from functools import partial

from pipo_engine.engine import Engine
from pipo_engine.operations import views as takes
from pipo_engine.operations.lifecycle import Named
from pipo_engine.views.held import held_proposals
from pipo_engine.views.sparklines import Sparklines
from pipo_engine.views.survey import Survey
from pipo_engine.views.workings import activity_of, graph_of
from pipo_lang.values import Value
from pipo_runner.history.logs import read_after, read_tail
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "pipelines": _pipelines,
        "pipeline": _pipeline,
        "statuses": _statuses,
        "sparklines": _sparklines,
        "graph": _graph,
        "logs": _logs,
        "activity": _activity,
        "held_proposals": _held_proposals,
        "agent_budget": _agent_budget,
    }
    return {op: partial(handler, engine) for op, handler in handlers.items()}


async def _pipelines(engine: Engine, args: Nothing, progress: Progress) -> Value:
    listed = takes.Listed.__required_keys__
    pipelines = (await engine.part(Survey).statuses())["pipelines"]
    return {"pipelines": [{k: v for k, v in each.items() if k in listed} for each in pipelines]}


async def _pipeline(engine: Engine, args: Named, progress: Progress) -> Value:
    return await engine.part(Survey).pipeline(args.name)


async def _statuses(engine: Engine, args: takes.Which, progress: Progress) -> Value:
    return await engine.part(Survey).statuses(args.name)


async def _sparklines(engine: Engine, args: Nothing, progress: Progress) -> Value:
    return await engine.part(Sparklines).of_all()


async def _agent_budget(engine: Engine, args: Nothing, progress: Progress) -> Value:
    return await engine.part(Survey).agent_budget()


async def _graph(engine: Engine, args: Named, progress: Progress) -> Value:
    return await graph_of(engine, args.name)


async def _activity(engine: Engine, args: takes.Activity, progress: Progress) -> Value:
    return await activity_of(engine, args.name, args.limit)


async def _held_proposals(engine: Engine, args: Nothing, progress: Progress) -> Value:
    return await engine.threads.run(held_proposals, engine.home, engine.environ)


async def _logs(engine: Engine, args: takes.Logs, progress: Progress) -> Value:
    path = engine.home.log_of((await engine.supervisor.one(args.name)).name)
    if args.after is None:
        return (await engine.threads.run(read_tail, path, args.tail))._asdict()
    return (await engine.threads.run(read_after, path, args.after, args.file))._asdict()
