"""Turn `input` into `inputs`, or back, by moving its lines, so that their comments stay."""

import re
from typing import Any

from pipo_lang.editing.blocks import block_span
from pipo_lang.editing.pairing import likeness
from pipo_lang.editing.spelling import inline
from pipo_lang.editing.tree import Entry, Tree

__all__ = ["regrouped"]


def regrouped(tree: Tree, old: Any, new: Any) -> str | None:
    """The text with its input in the form that `new` has; None if there is nothing to move."""
    root = tree.root
    if not (root and root.style == "block" and isinstance(old, dict) and isinstance(new, dict)):
        return None
    forms = [each.keys() & {"input", "inputs"} for each in (old, new)]
    if forms == [{"input"}, {"inputs"}] and (entry := root.entry("input")):
        name = _most_like(old["input"], new["inputs"])
        return None if name is None else _nested(tree, entry, name)
    if forms == [{"inputs"}, {"input"}] and (entry := root.entry("inputs")):
        name = _most_like(new["input"], old["inputs"])
        only = entry.value.entry(name) if name and entry.value.style == "block" else None
        return _lifted(tree, entry, only) if only else None
    return None


def _most_like(single: Any, named: Any) -> str | None:
    if not isinstance(named, dict):
        return None
    return max(named, key=lambda name: likeness(single, named[name]), default=None)


def _nested(tree: Tree, entry: Entry, name: str) -> str | None:
    text, margin, end = tree.text, " " * tree.indent_step, tree.line_end(entry.end)
    if not entry.key or entry.key.start != entry.start:
        return None
    lines = " " * entry.column + inline(name) + text[entry.key.end : end]
    return text[: entry.start] + "inputs:\n" + re.sub(r"(?m)^(?=.)", margin, lines) + text[end:]


def _lifted(tree: Tree, entry: Entry, only: Entry) -> str | None:
    text, end = tree.text, tree.line_end(only.end)
    if not only.key or only.key.start != only.start or entry.value.properties:
        return None
    first, last = block_span(tree, entry.value)
    remarks = tree.comments_in(entry.start, first) + tree.comments_in(last, entry.end)
    above = "".join(f"{' ' * entry.column}{comment.text}\n" for comment in remarks)
    lines = text[tree.first_line_start(only) : only.start] + "input" + text[only.key.end : end]
    lines = re.sub(rf"(?m)^ {{1,{only.column - entry.column}}}", "", lines)
    return text[: entry.start - entry.column] + above + lines + text[tree.line_end(entry.end) :]
