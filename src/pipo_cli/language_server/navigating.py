"""Answer definitions, references, symbols and the graph."""

import os
from typing import Any

from lsprotocol import types

from pipo_cli.language_server.documents import Document
from pipo_cli.language_server.texts import Text
from pipo_lang.assisting.definitions import definition_at
from pipo_lang.assisting.references import references_to, step_at
from pipo_lang.assisting.sketch import Span
from pipo_lang.assisting.symbols import Symbol, symbols_of
from pipo_lang.loading import YamlError, load
from pipo_lang.model.outline import outline_of

__all__ = ["definition", "graph", "references", "symbols"]

_KINDS = {
    "section": types.SymbolKind.Property,
    "step": types.SymbolKind.Function,
    "branch": types.SymbolKind.EnumMember,
    "secret": types.SymbolKind.Key,
}


def definition(document: Document, params: types.DefinitionParams) -> types.Location | None:
    offset = document.text.offset_at(params.position)
    if not (target := definition_at(document.sketch, offset, document.folder)):
        return None
    if target.file is None:
        return types.Location(document.uri, document.text.range_of(target.span))
    if not os.path.isfile(document.folder.path_of(target.file)):
        return None
    start, end = (len(Text(target.text[:at], document.encoding).plain) for at in target.span)
    where = Text(target.text, document.encoding).range_of(Span(start, end))
    return types.Location(document.uri_of(target.file), where)


def references(document: Document, params: types.ReferenceParams) -> list[types.Location]:
    text, wanted = document.text, params.context.include_declaration
    if not (step := step_at(document.sketch, text.offset_at(params.position))):
        return []
    spans = references_to(step[0], document.sketch, text.offset_of, with_declaration=wanted)
    return [types.Location(document.uri, text.range_of(span)) for span in spans]


def symbols(document: Document, params: object) -> list[types.DocumentSymbol]:
    def shown(symbol: Symbol) -> types.DocumentSymbol:
        return types.DocumentSymbol(
            name=symbol.name,
            kind=_KINDS[symbol.kind],
            detail=symbol.detail or None,
            range=document.text.range_of(symbol.whole),
            selection_range=document.text.range_of(symbol.key),
            children=list(map(shown, symbol.children)),
        )

    return list(map(shown, symbols_of(document.sketch)))


def graph(document: Document) -> dict[str, Any] | None:
    """None while the text is not YAML, so that a preview keeps its last picture."""
    try:
        return {"nodes": outline_of(load(document.text.source).value)}
    except YamlError:
        return None
