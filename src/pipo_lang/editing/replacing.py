"""Write another value in place of one entry's, in the style of the old one where that fits."""

from typing import Any

from pipo_lang.editing.saved import Splice
from pipo_lang.editing.spelling import after_sign, block_scalar, inline, inline_json, needs_lines
from pipo_lang.editing.tree import Entry, Node, Tree

__all__ = ["replacement"]

_SHORT = 40  # characters


def replacement(tree: Tree, parent: Node, entry: Entry, value: Any, *, key: str) -> Splice:
    """From the entry's start. `key` is its text up to the end of its key.

    Comments within the old value move above the entry.
    """
    text, old, in_block = tree.text, entry.value, parent.style == "block"
    key_end = entry.key.end if entry.key else entry.start
    anchors = [f"&{old.anchor}"] if old.anchor else []  # a tag would not fit
    if in_block:
        spelled = _spelled(tree, entry, value)
    else:
        spelled = f" {inline_json(value) if tree.is_json else _on_one_line(old, value)}\n"
    first_line, _, lines = spelled[:-1].partition("\n")
    if old.text and old.body is None and anchors == old.properties and not lines:
        before = text[key_end : old.start]
        space = " " * before.endswith(":")  # as in `{"a":"b"}`, which only quotes allow
        return Splice(entry.start, old.end, key + before + space + first_line[1:])
    if in_block:
        head_end, end = entry.sign_end, text.index("\n", old.end)
    else:
        head_end, end = entry.sign_end if entry.key else entry.start, old.end
    head = key + text[key_end:head_end]
    if entry.key and entry.sign_end == entry.key.end:  # `{key}` has no colon yet
        head += ":"
    written = (" ".join(filter(None, [head, *anchors])) + first_line).lstrip(" ")
    displaced = tree.comments_in(head_end, end)
    kept = entry.opening or entry.beside
    if in_block and kept and kept in displaced:
        displaced.remove(kept)
        written += " " * (kept.gap or 1) + kept.text
    above = "".join(f"{comment.text}\n{' ' * entry.column}" for comment in displaced)
    if above and text[entry.start - 1 : entry.start].strip():
        above = " " + above
    return Splice(entry.start, end, above + written + (lines and f"\n{lines}"))


def _spelled(tree: Tree, entry: Entry, value: Any) -> str:
    """What follows the sign of an entry in a block."""
    old, step = entry.value, tree.indent_step
    if isinstance(value, str) and old.body and ("-" in old.text or not _is_short(value)):
        first = next((line for line in old.body if line.strip(" ")), "")
        lines = tree.text[old.start : old.end].split("\n")[1:]
        written = next((line for line in lines if line.strip(" ")), "")
        indent = max(len(written) - len(first), entry.column + 1)
        folded_like = old.body if old.text.startswith(">") else None
        if scalar := block_scalar(value, indent, folded_like=folded_like):
            return f" {scalar}"
    # A comment that follows at some depth would become a line of a new block scalar.
    is_followed = bool(tree.comments_in(tree.line_end(old.end), entry.end))
    is_long_text = isinstance(value, str) and "\n" in value and _quote_of(old) != '"'
    if needs_lines(value) or (is_long_text and not is_followed):
        return after_sign(value, indent=entry.column, step=step)
    is_bare = isinstance(value, str) and ("${" not in value or "${" in old.text)
    return f" {_on_one_line(old, value, in_block=is_bare)}\n"


def _is_short(text: str) -> bool:
    return len(text) <= _SHORT and "\n" not in text


def _on_one_line(old: Node, value: Any, *, in_block: bool = False) -> str:
    return inline(value, quote=_quote_of(old), in_block=in_block)


def _quote_of(node: Node) -> str:
    return node.text[:1] if node.text.startswith(("'", '"')) else ""
