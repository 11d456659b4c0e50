"""Walk a file's tree beside a change, copying what stays and writing what does not.

An alias stays for as long as its anchor, as written so far, means what the alias should. Any
other is written out, so changing one use of a shared value never changes another.
"""

from typing import Any

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.blocks import Piece, block_span, joined_block
from pipo_lang.editing.changes import Change, Member
from pipo_lang.editing.conventions import is_spaced
from pipo_lang.editing.flows import joined_flow, lead_start
from pipo_lang.editing.replacing import replacement
from pipo_lang.editing.spelling import block_entry, inline, inline_json, needs_lines
from pipo_lang.editing.tokens import Token
from pipo_lang.editing.tree import Entry, Node, Tree

__all__ = ["Revision"]


class Revision:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._anchored: dict[str, Any] = {}
        self.removed: list[Token] = []  # the comments that went with their entries
        self.written_out: list[KeyPath] = []  # the aliases that could not stay

    def text(self, root: Node, members: list[Member]) -> str:
        text = self._tree.text
        if root.style == "flow":
            return text[: root.start] + self._flow(root, members, ()) + text[root.end :]
        start, end = block_span(self._tree, root)
        return text[:start] + self._block(root, members, ()) + "{}\n" * (not members) + text[end:]

    def _block(self, node: Node, members: list[Member], path: KeyPath) -> str:
        tree, pieces = self._tree, []
        for index in _gone(node, members):
            entry = node.entries[index]
            self.removed += tree.comments_in(tree.first_line_start(entry), tree.line_end(entry.end))
        for member in members:
            value = member.change.value
            if member.origin is None:
                indent = node.entries[0].column
                written = block_entry(member.name, value, indent=indent, step=tree.indent_step)
            else:
                end = tree.line_end(node.entries[member.origin].end)
                written = self._entry(node, node.entries[member.origin], member, path, end)
            pieces.append(Piece(written, member.origin, isinstance(value, dict | list)))
        return joined_block(tree, node, pieces, spaced=is_spaced(path))

    def _flow(self, node: Node, members: list[Member], path: KeyPath) -> str:
        pieces, spell = [], inline_json if self._tree.is_json else inline
        for index in _gone(node, members):
            self.removed += self._tree.comments_in(lead_start(node, index), node.entries[index].end)
        for member in members:
            if member.origin is None:
                key = f"{spell(member.name)}: " if node.kind == "map" else ""
                written = key + spell(member.change.value)
            else:
                entry = node.entries[member.origin]
                written = self._entry(node, entry, member, path, entry.value.end)
            pieces.append(Piece(written, member.origin, is_collection=False))
        return joined_flow(self._tree, node, pieces)

    def _entry(self, parent: Node, entry: Entry, member: Member, path: KeyPath, end: int) -> str:
        """The new text for what stands from the start of `entry` to `end`."""
        text, old, change, path = self._tree.text, entry.value, member.change, (*path, member.name)
        key, key_end = self._key(entry, member)
        self._anchored.pop(old.anchor or "", None)  # within the value, no alias may name it
        if self._stays(old, change):
            written = key + text[key_end:end]
        elif change.members is None or not _is_revisable(parent, old, change):
            if old.is_alias:
                self.written_out.append(path)
            splice = replacement(self._tree, parent, entry, change.value, key=key)
            written = splice.text + text[splice.end : end]
        elif old.style == "flow":
            flow = self._flow(old, change.members, path)
            written = key + text[key_end : old.start] + flow + text[old.end : end]
        else:
            start, stop = block_span(self._tree, old)
            head, between = text[key_end : entry.head_end], text[entry.head_end : start]
            if not change.members:
                head += f" {inline(change.value)}"
                between = between if "\n" in between else "\n"
            lines = self._block(old, change.members, path)
            written = key + head + between + lines + text[stop:end]
        if old.anchor:
            self._anchored[old.anchor] = change.value
        return written

    def _key(self, entry: Entry, member: Member) -> tuple[str, int]:
        """The entry's text up to the end of its key, and where that was."""
        text, key = self._tree.text, entry.key
        if key is None:
            return "", entry.start
        if key.anchor:
            self._anchored[key.anchor] = member.name
        if member.is_renamed or (key.is_alias and not self._means(key, member.name)):
            quote = key.text[:1] if key.text.startswith(("'", '"')) else ""
            return text[entry.start : key.start] + inline(member.name, quote=quote), key.end
        return text[entry.start : key.end], key.end

    def _stays(self, old: Node, change: Change) -> bool:
        if old.is_alias:
            return self._means(old, change.value)
        return not change.differs and (old.kind == "leaf" or not (old.uses or old.defines))

    def _means(self, alias: Node, value: Any) -> bool:
        name = alias.text[1:]
        return name in self._anchored and repr(self._anchored[name]) == repr(value)


def _gone(node: Node, members: list[Member]) -> set[int]:
    return set(range(len(node.entries))) - {member.origin for member in members}


def _is_revisable(parent: Node, old: Node, change: Change) -> bool:
    """An empty `{}` or `[]` says nothing of how its author would write a full one."""
    outgrows = not old.entries and parent.style == "block" and needs_lines(change.value)
    return old.style in ("block", "flow") and not outgrows
