"""Answer renaming, quick fixes and formatting. The editor applies the edits: no file is written."""

import os
from collections.abc import Iterator

from lsprotocol import types

from pipo_cli.language_server.checking import Verdict
from pipo_cli.language_server.documents import Document
from pipo_lang.assisting.references import step_at
from pipo_lang.editing import format_source, rename_step
from pipo_lang.errors import PipoError
from pipo_lang.fixing import Fix, fixes_for
from pipo_lang.loading import YamlError

__all__ = ["formatting", "prepare_rename", "quick_fixes", "rename"]

_MOST_FIXED_AT_ONCE = 10  # each fix reads the whole file again, and a selection may hold hundreds
_START = types.Range(types.Position(0, 0), types.Position(0, 0))


def prepare_rename(document: Document, params: types.PrepareRenameParams) -> types.Range | None:
    if not (step := step_at(document.sketch, document.text.offset_at(params.position))):
        return None
    # Refuses now what cannot be renamed, before the user has typed a name.
    rename_step(document.text.source, step[0], step[0])
    return document.text.range_of(step[1])


def rename(
    document: Document, params: types.RenameParams, client: types.WorkspaceEditClientCapabilities
) -> types.WorkspaceEdit:
    if not (step := step_at(document.sketch, document.text.offset_at(params.position))):
        hint = "put the cursor on the id of a node or a named input"
        raise PipoError("bad_request", "there is nothing to rename here", hint=hint)
    return _edit(document, rename_step(document.text.source, step[0], params.new_name), client)


def formatting(document: Document, params: object) -> list[types.TextEdit]:
    try:
        return document.text.edits_to(format_source(document.text.source))
    except YamlError:  # it is on show as a diagnostic, and a save should not bring a second alarm
        return []


def quick_fixes(
    verdict: Verdict, params: types.CodeActionParams, client: types.WorkspaceEditClientCapabilities
) -> Iterator[types.CodeAction]:
    """For the diagnostics on the lines of the range."""
    document, first, last = verdict.document, params.range.start.line, params.range.end.line
    if not {"", types.CodeActionKind.QuickFix} & set(params.context.only or [""]):
        return
    near = [
        (found, shown)
        for found, shown in verdict.findings
        if shown.range.start.line <= last and first <= shown.range.end.line
    ]
    for found, shown in near[:_MOST_FIXED_AT_ONCE]:
        fixes = fixes_for(document.text.source, found, document.folder.catalog)
        for fix in fixes:
            if edit := _edit_for(fix, document, client):
                yield types.CodeAction(
                    title=fix.title,
                    kind=types.CodeActionKind.QuickFix,
                    diagnostics=[shown],
                    is_preferred=len(fixes) == 1,
                    edit=edit,
                )


def _edit(
    document: Document, changed: str, client: types.WorkspaceEditClientCapabilities
) -> types.WorkspaceEdit:
    if client.document_changes:
        return types.WorkspaceEdit(document_changes=[document.edit_to(changed)])
    return types.WorkspaceEdit(changes={document.uri: document.text.edits_to(changed)})


def _edit_for(
    fix: Fix[str], document: Document, client: types.WorkspaceEditClientCapabilities
) -> types.WorkspaceEdit | None:
    """None if it needs a file that the editor cannot create, or that is there already."""
    if not fix.creates:
        return _edit(document, fix.source, client) if fix.source else None
    can_create = types.ResourceOperationKind.Create in (client.resource_operations or ())
    if not can_create or any(os.path.lexists(document.folder.path_of(n)) for n in fix.creates):
        return None
    changes: list[types.CreateFile | types.TextDocumentEdit] = []
    for name, content in fix.creates.items():
        new = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri_of(name))
        changes.append(types.CreateFile(new.uri))
        changes.append(types.TextDocumentEdit(new, [types.TextEdit(_START, content)]))
    if fix.source:
        changes.append(document.edit_to(fix.source))
    return types.WorkspaceEdit(document_changes=changes)
