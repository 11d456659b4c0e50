"""Show the settings, and change them in config.yaml and in the running engine."""

from collections.abc import Awaitable, Callable
from functools import partial

import attrs

from pipo_engine.editing.config_file import ConfigFile
from pipo_engine.editing.folders import folders_in, usable_folder
from pipo_engine.engine import Engine
from pipo_engine.operations import settings as takes
from pipo_lang.values import Value
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "settings": _settings,
        "set_workspace": _set_workspace,
        "set_auto_approve": _set_auto_approve,
        "folders": _folders,
    }
    return {op: partial(handler, engine) for op, handler in handlers.items()}


async def _settings(engine: Engine, args: Nothing, progress: Progress) -> Value:
    auto_approve = engine.config.engine.mcp.auto_approve
    return _workspace(engine) | {"home": engine.home.path, "auto_approve": auto_approve}


async def _set_workspace(engine: Engine, args: takes.SetWorkspace, progress: Progress) -> Value:
    path = await engine.threads.run(partial(usable_folder, args.path, create=args.create))
    async with engine.part(ConfigFile).setting(("engine", "workspace"), path):
        _put_in_force(engine, workspace=path)
        engine.workspace, engine.workspace_from = path, "settings"
    return _workspace(engine)


async def _set_auto_approve(
    engine: Engine, args: takes.SetAutoApprove, progress: Progress
) -> Value:
    wanted = args.auto_approve
    async with engine.part(ConfigFile).setting(("engine", "mcp", "auto_approve"), wanted):
        _put_in_force(engine, mcp=attrs.evolve(engine.config.engine.mcp, auto_approve=wanted))
    return {"auto_approve": wanted}


async def _folders(engine: Engine, args: takes.ListFolders, progress: Progress) -> Value:
    return await engine.threads.run(folders_in, args.path, abandon=True)


def _workspace(engine: Engine) -> dict[str, Value]:
    return {"workspace": engine.workspace, "workspace_from": engine.workspace_from}


def _put_in_force(engine: Engine, **changes: Value) -> None:
    settings = attrs.evolve(engine.config.engine, **changes)
    engine.config = attrs.evolve(engine.config, engine=settings)
