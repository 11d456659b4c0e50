"""Set one key of config.yaml, and leave the rest of the file as its author wrote it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.failures import StepError
from pipo_engine.engine import Engine
from pipo_lang.diagnostics import KeyPath
from pipo_lang.errors import PipoError
from pipo_lang.loading import MAX_BYTES, YamlError, load, source_text
from pipo_lang.values import Value
from pipo_runner.home import Home

__all__ = ["ConfigFile"]


class ConfigFile:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turn = trio.Lock()

    @asynccontextmanager
    async def setting(self, path: KeyPath, value: Value) -> AsyncIterator[None]:
        """The block runs once the file is saved, and before anyone else changes it."""
        async with self._turn:
            await self._engine.threads.run(_rewrite, self._engine.home, path, value)
            yield


def _rewrite(home: Home, path: KeyPath, value: Value) -> None:
    file = home.config_file
    folder = Folder(base=home.path, files=frozenset([file]), roots=(), protected=(), writable=True)
    try:
        with folder.reading(file) as opened:
            if not opened and os.path.lexists(file):
                raise StepError("io", "it leads to no file", hint="mend or remove the link")
            source = opened.read(MAX_BYTES + 1) if opened else b""
        folder.replace(file, _edited(source, path, value))
    except YamlError as error:
        # The parser's own words may quote a piece of a value.
        message = f"{file} was left as it is: line {error.position.line} does not parse"
        raise PipoError("config", message, hint="correct the file, then try again") from None
    except (StepError, PipoError) as error:
        message = f"{file} was left as it is: {error.message}"
        raise PipoError("config", message, hint=error.hint) from None


def _edited(source: bytes, path: KeyPath, value: Value) -> bytes:
    from pipo_lang.editing import set_value
    from pipo_lang.editing.saved import Splice, apply

    if not source:
        source = f"{path[0]}:\n".encode()
    elif load(source).value is None:  # all comments
        text = source_text(source)
        source = apply(Splice(len(text), len(text), f"{path[0]}:\n"), source, text)
    return set_value(source, path, value)
