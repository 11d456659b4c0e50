"""Import what needs the SDK: only once it is used, and never on the event loop."""

import importlib
from types import ModuleType

import trio

from pipo_engine.engine import Engine

__all__ = ["Loader"]


class Loader:
    def __init__(self, engine: Engine) -> None:
        self._threads = engine.threads
        self._loaded: dict[str, ModuleType] = {}
        self._importing = trio.Lock()  # two threads within one package can see it half made

    async def module(self, name: str) -> ModuleType:
        if name not in self._loaded:
            async with self._importing:
                self._loaded[name] = await self._threads.run(importlib.import_module, name)
        return self._loaded[name]
