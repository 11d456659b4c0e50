"""Write a file's tree out in Pipo's one layout. Scalars are copied as written, never dumped."""

import itertools
import re
from typing import AnyStr

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.conventions import is_spaced, ordered
from pipo_lang.editing.guard import require_faithful
from pipo_lang.editing.page import Page
from pipo_lang.editing.reading import read_tree
from pipo_lang.editing.saved import Splice, apply
from pipo_lang.editing.tree import INDENT, Entry, Node, Tree
from pipo_lang.errors import PipoError
from pipo_lang.loading import load, source_text
from pipo_lang.loading.document import position_after

__all__ = ["format_source"]

_UNORDERED: KeyPath = ("", "")  # no convention applies at or below it


def format_source(source: AnyStr) -> AnyStr:
    """Raises `YamlError` if `source` cannot be read, and `PipoError` if it cannot be kept."""
    value = load(source).value
    tree = read_tree(source_text(source))
    if tree.root is None:
        return source
    formatted = _Writer(tree, tree.root).write()
    result = apply(Splice(0, len(tree.text), formatted), source, tree.text)
    if result != source:
        hint = "write its unusual YAML more plainly, and please report this as a bug"
        require_faithful(result, value=value, original=tree, hint=hint)
    return result


class _Writer:
    def __init__(self, tree: Tree, root: Node) -> None:
        self._tree = tree
        self._root = root
        self._page = Page()

    def write(self) -> str:
        self._page.remarks(0, self._tree.header)
        if self._root.properties:
            self._page.line(0, " ".join(self._root.properties))
        if self._root.style == "block":
            self._block(self._root, (), 0)
        else:
            self._page.line(0)
            self._flow(self._root, (), 0)
        self._page.remarks(0, self._tree.footer)
        return self._page.text()

    def _block(self, node: Node, path: KeyPath, indent: int, *, after_dash: bool = False) -> None:
        spaced = is_spaced(path) and node.kind == "map"
        # The blank line after a collection is the convention's, so it does not travel.
        set_off = {b for a, b in itertools.pairwise(node.entries) if spaced and a.value.style}
        previous = None
        for entry in self._arranged(node, path):
            above = entry.above
            if entry in set_off or entry is node.entries[0] or previous is None:
                above = list(itertools.dropwhile(lambda remark: remark.kind == "blank", above))
            if spaced and previous and (previous.value.style or entry.value.style):
                self._page.blank()
            self._page.remarks(indent, above)
            if after_dash and previous is None:
                self._page.add(" ")
            else:
                self._page.line(indent)
            self._page.add(self._key(entry.key) if entry.key else "-")
            self._block_value(entry, self._below(node, path, entry), indent)
            previous = entry
        self._page.remarks(indent, node.tail)

    def _block_value(self, entry: Entry, path: KeyPath, indent: int) -> None:
        page, value, deeper = self._page, entry.value, indent + INDENT
        page.add("".join(f" {each}" for each in value.properties))
        page.beside(entry.opening)
        has_own_line = self._breaks(entry.sign_end, value.start) and value.start < value.end
        if value.style == "block":
            self._block(value, path, deeper, after_dash=not entry.key and not has_own_line)
            return
        if has_own_line:
            page.remarks(deeper, entry.inner)
            page.line(deeper)
        elif value.start < value.end:
            page.add(" ")
        if value.style:
            self._flow(value, path, deeper if has_own_line or not entry.key else indent)
        elif value.body is None:
            self._leaf(value, deeper)
        else:
            page.add(re.sub("[1-9]", str(INDENT), value.text))
        page.beside(entry.beside)
        page.verbatim(deeper, value.body or ())
        if value.keeps_blank_lines:
            page.refuse_blank()
        for remark in entry.below:
            # Any deeper, and a comment would become a line of the block scalar.
            offset = 1 if value.body is not None else max(1, remark.column - entry.column)
            page.remarks(indent + offset, [remark])

    def _flow(self, node: Node, path: KeyPath, indent: int) -> None:
        """Lines break where the author broke them, and around comments."""
        page = self._page
        if node.style == "pair":
            self._flow_entry(node.entries[0], _UNORDERED, indent)
            return
        opener, closer = "{}" if node.kind == "map" else "[]"
        page.add(opener)
        page.beside(node.opening)
        margin, done = indent, node.start
        closes_on_own_line = self._breaks(
            node.entries[-1].value.end if node.entries else done, node.end
        )
        for slot, entry in zip(node.entries, self._arranged(node, path), strict=True):
            is_first, is_last = slot is node.entries[0], slot is node.entries[-1]
            has_comment = any(remark.kind == "comment" for remark in entry.above)
            if has_comment or page.ends_in_comment or self._breaks(done, slot.start):
                margin = indent + INDENT
                if is_first:
                    page.refuse_blank()
                page.remarks(margin, entry.above)
                page.line(margin)
            elif not is_first:
                page.add(" ")
            self._flow_entry(entry, self._below(node, path, entry), margin)
            if not is_last or (slot.has_comma and closes_on_own_line):
                page.add(",")
            page.beside(entry.beside)
            done = slot.value.end
        page.remarks(indent + INDENT, node.tail)
        if closes_on_own_line or page.ends_in_comment:
            page.refuse_blank()
            page.line(indent)
        page.add(closer)

    def _flow_entry(self, entry: Entry, path: KeyPath, indent: int) -> None:
        page, value = self._page, entry.value
        if entry.key:
            has_colon = entry.sign_end > entry.key.end
            page.add(self._key(entry.key) if has_colon else self._key(entry.key)[:-1])
            if not has_colon:
                return
            page.space()  # also before an omitted value: in `{a:}` the colon is part of the key
        for each in value.properties:
            page.add(each)
            page.space()
        if entry.opening or entry.inner:
            page.beside(entry.opening)
            indent += INDENT
            page.remarks(indent, entry.inner)
            page.line(indent)
        if value.style:
            self._flow(value, path, indent)
        elif value.text:
            self._leaf(value, indent + INDENT)

    def _leaf(self, node: Node, indent: int) -> None:
        first, *others = node.text.split("\n")
        self._page.add(first)
        self._page.verbatim(indent, [line.lstrip(" \t") for line in others])

    def _key(self, key: Node) -> str:
        if not key.text or "\n" in key.text or key.body is not None:
            line = position_after(self._tree.text[: key.start]).line
            message = f"the key on line {line} is missing or runs over several lines"
            raise PipoError("unsafe_edit", message, hint="write it in quotes, on one line")
        # A colon straight after an alias would be part of its name.
        return " ".join([*key.properties, key.text]) + (" :" if key.uses else ":")

    def _arranged(self, node: Node, path: KeyPath) -> list[Entry]:
        return node.entries if self._is_shared(node) else ordered(node.entries, path)

    def _below(self, node: Node, path: KeyPath, entry: Entry) -> KeyPath:
        return _UNORDERED if self._is_shared(node) else (*path, entry.name)

    def _is_shared(self, node: Node) -> bool:
        """An alias may put the same map where its order matters, as in `route` or `with`."""
        return any(each[0] == "&" and each[1:] in self._root.uses for each in node.properties)

    def _breaks(self, start: int, end: int) -> bool:
        return self._tree.text.find("\n", start, end) >= 0
