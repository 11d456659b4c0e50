"""List, change and test a home's Telegram bots."""

from collections.abc import Awaitable, Callable
from functools import partial

from pipo_engine.editing.bots_file import BotStore
from pipo_engine.engine import Engine
from pipo_engine.operations import bots as takes
from pipo_lang.values import Value
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "bots": _bots,
        "save_bot": _save_bot,
        "delete_bot": _delete_bot,
        "test_bot": _test_bot,
    }
    store = BotStore(engine.home)
    return {op: partial(handler, engine, store) for op, handler in handlers.items()}


async def _bots(engine: Engine, store: BotStore, args: Nothing, progress: Progress) -> Value:
    return await engine.threads.run(store.all)


async def _save_bot(
    engine: Engine, store: BotStore, args: takes.SaveBot, progress: Progress
) -> Value:
    return await engine.threads.run(store.save, args, abandon=True)


async def _delete_bot(
    engine: Engine, store: BotStore, args: takes.NamedBot, progress: Progress
) -> Value:
    return await engine.threads.run(store.delete, args.name, abandon=True)


async def _test_bot(
    engine: Engine, store: BotStore, args: takes.NamedBot, progress: Progress
) -> Value:
    from pipo_engine.editing.bot_check import check_bot

    return await check_bot(engine, args.name, await engine.threads.run(store.one, args.name))
