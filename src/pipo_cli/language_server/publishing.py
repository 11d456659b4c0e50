"""Keep the editor's diagnostics current.

One check runs at a time, off the loop, and always on the latest text. There is no debounce:
edits made during a check share the next one, and the result that they overtook is dropped.
"""

import asyncio
import logging
from contextlib import suppress
from typing import NoReturn

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from pipo_cli.language_server.checking import Verdict, verdict_on, warm_up
from pipo_cli.language_server.documents import Document, Documents
from pipo_runner.home import Home

__all__ = ["Publisher"]

# Most editors tell a server only of its own language's files, so the others are looked at.
_LOOK_EVERY_S = 0.3


class Publisher:
    def __init__(self, server: LanguageServer, documents: Documents, home: Home) -> None:
        self._server = server
        self._documents = documents
        self._home = home
        self._verdicts: dict[Document, Verdict] = {}
        self._changed = asyncio.Event()
        self._task: asyncio.Task[NoReturn] | None = None

    def wake(self) -> None:
        self._task = self._task or asyncio.create_task(self._run())
        self._changed.set()

    def renew_all(self) -> None:
        self._verdicts.clear()
        self.wake()

    def clear(self, uri: str) -> None:
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.wake()

    async def verdict_on(self, document: Document) -> Verdict:
        known = self._verdicts.get(document)
        if known and not known.is_outdated():
            return known
        return await asyncio.to_thread(verdict_on, document, self._home)

    async def _run(self) -> NoReturn:
        await asyncio.to_thread(warm_up, self._home)
        while True:
            self._changed.clear()
            self._verdicts = {
                document: verdict
                for document, verdict in self._verdicts.items()
                if self._documents.is_current(document) and not verdict.is_outdated()
            }
            for document in self._documents:
                if document not in self._verdicts and self._documents.is_current(document):
                    await self._publish(document)
            watches = any(verdict.stamps for verdict in self._verdicts.values())
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_S if watches else None):
                    await self._changed.wait()

    async def _publish(self, document: Document) -> None:
        try:
            verdict = await self.verdict_on(document)
        except Exception:
            logging.getLogger(__name__).exception("cannot check %s", document.uri)
            verdict = Verdict(document)
        if self._documents.is_current(document):
            self._verdicts[document] = verdict
            shown = [each for _, each in verdict.findings]
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, shown, document.version)
            )
