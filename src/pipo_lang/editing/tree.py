"""A file as it is written: where each value stands, and which entry each comment belongs to."""

import functools
import json
from bisect import bisect_left
from operator import attrgetter
from typing import Literal

import attrs

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.tokens import Token, column_of

__all__ = ["INDENT", "Entry", "Node", "Tree"]

INDENT = 2
_START = attrgetter("start")


@attrs.define(kw_only=True, eq=False)
class Node:
    """A value. Its span leaves out its properties, and is empty if the value is omitted."""

    kind: Literal["leaf", "map", "list"]
    start: int
    end: int
    properties: list[str]  # its anchor and its tag, as written
    text: str = ""  # a leaf as written; of a block scalar, the header
    body: list[str] | None = None  # a block scalar's lines, without their indentation
    style: Literal["block", "flow", "pair"] | None = None  # the `a: b` of `[a: b]` is a pair
    entries: list["Entry"] = attrs.Factory(list)
    opening: Token | None = None  # the comment beside its opening bracket
    tail: list[Token] = attrs.Factory(list)  # the remarks after its last entry
    defines: set[str] = attrs.Factory(set)  # the anchors on it and within it
    uses: set[str] = attrs.Factory(set)  # the anchors that aliases within it name

    @property
    def keeps_blank_lines(self) -> bool:
        """Whether a blank line after it would be part of its value."""
        return self.body is not None and "+" in self.text

    @property
    def is_alias(self) -> bool:
        return self.kind == "leaf" and bool(self.uses)

    @property
    def anchor(self) -> str | None:
        return next((each[1:] for each in self.properties if each.startswith("&")), None)

    def entry(self, step: str | int) -> "Entry | None":
        return next((entry for entry in self.entries if entry.name == step), None)


@attrs.define(kw_only=True, eq=False)
class Entry:
    """A key and its value, or an item of a list, with its remarks.

    # above
    key:  # opening
      # inner
      value  # beside
        # below
    """

    name: str | int
    key: Node | None
    value: Node
    start: int
    column: int
    sign_end: int  # just after its `:` or `-`
    head_end: int  # and after its value's anchor and tag
    end: int  # after its last remark and, in a flow collection, its comma
    above: list[Token]
    opening: Token | None = None
    inner: list[Token] = attrs.Factory(list)
    beside: Token | None = None
    below: list[Token] = attrs.Factory(list)
    has_comma: bool = False

    @property
    def defines(self) -> set[str]:
        return self.value.defines | (self.key.defines if self.key else set())

    @property
    def uses(self) -> set[str]:
        return self.value.uses | (self.key.uses if self.key else set())


@attrs.frozen(kw_only=True)
class Tree:
    text: str
    header: list[Token]
    root: Node | None  # None unless the file holds a map or a list
    footer: list[Token]
    comments: list[Token]  # all of them, whoever they belong to

    @functools.cached_property
    def indent_step(self) -> int:
        """How far this file indents a map."""
        steps = (
            entry.value.entries[0].column - entry.column
            for entry in (self.root.entries if self.root else ())
            if (entry.value.kind, entry.value.style) == ("map", "block")
        )
        return next(steps, INDENT)

    @functools.cached_property
    def is_json(self) -> bool:
        try:
            json.loads(self.text)
        except ValueError:
            return False
        return self.text.strip() != "{}"

    def entry_at(self, path: KeyPath) -> Entry | None:
        """None also if the way there leads through an alias."""
        node, entry = self.root, None
        for step in path:
            entry = node.entry(step) if node else None
            node = entry.value if entry else None
        return entry

    def comments_in(self, start: int, end: int) -> list[Token]:
        first, last = (bisect_left(self.comments, at, key=_START) for at in (start, end))
        return self.comments[first:last]

    def line_end(self, offset: int) -> int:
        """Where the line after the one at `offset` starts."""
        return self.text.index("\n", offset) + 1

    def first_line_start(self, entry: Entry) -> int:
        """Where `entry` starts, with the comments right above it. After a `-`, at its key."""
        start = entry.start
        for remark in reversed(entry.above):
            if remark.start < entry.start:
                if remark.kind != "comment" or remark.gap is not None:
                    break
                start = remark.start
        line_start = start - column_of(self.text, start)
        return start if self.text[line_start:start].strip() else line_start
