"""Put the entries between two brackets together again, keeping their line breaks and comments."""

import re

from pipo_lang.editing.blocks import Piece
from pipo_lang.editing.tree import Entry, Node, Tree

__all__ = ["joined_flow", "lead_start"]


def lead_start(node: Node, index: int) -> int:
    """Where the space and the comments before an entry begin."""
    if index:
        return node.entries[index - 1].end
    return node.opening.end if node.opening else node.start + 1


def joined_flow(tree: Tree, node: Node, pieces: list[Piece]) -> str:
    """What replaces `node`. A piece ends with its value."""
    text, entries = tree.text, node.entries
    leads = [text[lead_start(node, index) : entry.start] for index, entry in enumerate(entries)]
    closing = text[lead_start(node, len(entries)) : node.end]
    column = entries[-1].column if entries else node.start - text.rfind("\n", 0, node.start)
    new_line = "\n" + " " * column
    has_own_lines = bool(leads) and all("\n" in lead for lead in leads[1:] or leads)
    has_last_comma = bool(entries) and entries[-1].has_comma
    staying = {piece.origin for piece in pieces}

    written, in_comment = text[node.start : lead_start(node, 0)], bool(node.opening)
    for index, piece in enumerate(pieces):
        lead = leads[piece.origin] if piece.origin is not None else ""
        if "#" in lead:
            pass
        elif index == 0:
            lead = new_line if leads and "#" in leads[0] else "".join(leads[:1])
        elif not piece.origin:
            lead = new_line if has_own_lines else " "
        elif "\n" not in lead and piece.origin - 1 not in staying:
            # It now starts the line that its neighbour started.
            lead = "".join(re.findall(r"\n *\Z", leads[piece.origin - 1])) or lead
        if in_comment and not lead.lstrip(" \t").startswith("\n"):
            lead = new_line + lead.lstrip(" \t")
        entry = None if piece.origin is None else entries[piece.origin]
        needs_comma = index < len(pieces) - 1 or has_last_comma
        written += lead + piece.text + _trail(tree, entry, piece, needs_comma=needs_comma)
        in_comment = bool(entry and entry.beside and entry.beside.end == entry.end)
    if in_comment and "\n" not in closing:
        closing = new_line + closing.lstrip(" \t")
    elif not pieces and not in_comment and "#" not in closing:
        closing = closing[-1]
    return written + closing


def _trail(tree: Tree, entry: Entry | None, piece: Piece, *, needs_comma: bool) -> str:
    """An entry's comma and the comment beside it."""
    trail = tree.text[entry.value.end : entry.end] if entry else ""
    if entry and entry.has_comma:
        if needs_comma:
            return trail
        trail = re.sub(r"\A[ \t]*,", "", trail)
        return " " + trail if trail.startswith("#") or piece.text.endswith(":") else trail
    # Straight after a colon or a tag, a comma would be part of it.
    is_omitted = entry is not None and entry.value.start == entry.value.end
    return (" ," if is_omitted else ",") * needs_comma + trail
