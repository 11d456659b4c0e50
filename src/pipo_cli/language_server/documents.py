"""The documents that the editor has open, each as of its latest change."""

import functools
import os
from collections.abc import Iterator
from urllib.parse import unquote

import attrs
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from pipo_cli.language_server.folder import Folder
from pipo_cli.language_server.texts import Text
from pipo_lang.assisting.sketch import Sketch
from pipo_lang.assisting.sketching import sketch_of
from pipo_lang.errors import PipoError

__all__ = ["Document", "Documents"]


@attrs.frozen(kw_only=True, eq=False)
class Document:
    """One version of a text. A change makes a new one."""

    uri: str
    version: int | None
    text: Text
    encoding: str
    file: str  # only anchors relative paths: the text is never read from it

    @functools.cached_property
    def sketch(self) -> Sketch:
        return sketch_of(self.text.plain)

    @property
    def folder(self) -> Folder:
        return Folder(os.path.dirname(self.file))

    def uri_of(self, name: str) -> str:
        return from_fs_path(self.folder.path_of(name)) or self.uri

    def edit_to(self, changed: str) -> types.TextDocumentEdit:
        this = types.OptionalVersionedTextDocumentIdentifier(uri=self.uri, version=self.version)
        return types.TextDocumentEdit(this, self.text.edits_to(changed))


class Documents:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._open: dict[str, Document] = {}

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._open.values()))

    def __getitem__(self, uri: str) -> Document:
        if not (document := self._open.get(unquote(uri))):
            raise PipoError("not_found", f"{uri} is not open", hint="open it in the editor first")
        return document

    def is_current(self, document: Document) -> bool:
        return self._open.get(unquote(document.uri)) is document

    def renew(self, uri: str) -> None:
        workspace = self._server.workspace
        held = workspace.get_text_document(uri)
        encoding = types.PositionEncodingKind(workspace.position_encoding).value
        untitled = os.path.join(workspace.root_path or "", "untitled.pipo")
        self._open[unquote(uri)] = Document(
            uri=uri,
            version=held.version,
            text=Text(held.source, encoding),
            encoding=encoding,
            file=os.path.abspath(to_fs_path(uri) or untitled),
        )

    def close(self, uri: str) -> None:
        self._open.pop(unquote(uri), None)
