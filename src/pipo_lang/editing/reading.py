"""Build the tree from the parser's events and the tokens, and give each remark its owner.

A comment belongs to the entry on whose line it stands, or else to the next entry. One that is
indented deeper than the next entry stays with what it follows.
"""

import functools
import re
from collections import deque

from strictyaml.ruamel import events as yaml

from pipo_lang.editing.tokens import Token, tokens_of, written_span
from pipo_lang.editing.tree import Entry, Node, Tree
from pipo_lang.loading.events import Event, parse_events

__all__ = ["read_tree"]

_ABOUT_THE_FILE = re.compile(r"#!|#\s*(yaml-language-server:|vim?:|-\*-|SPDX-|Copyright\b)")


@functools.lru_cache(maxsize=2)
def read_tree(text: str) -> Tree:
    """`text` is what `source_text` gives, and `load` has accepted it. The tree is shared."""
    events = deque(parse_events(text))
    tokens = list(tokens_of(text, events))
    comments = [token for token in tokens if token.kind == "comment"]
    if len(events) < 3 or not isinstance(events[2], yaml.CollectionStartEvent):
        return Tree(text=text, header=[], root=None, footer=[], comments=comments)
    events.popleft()  # the start of the stream
    events.popleft()  # and of the document
    reader = _Reader(text, events, deque(tokens))
    properties = reader.properties()
    header = reader.header(whole=bool(properties) or events[0].flow_style)
    root = reader.node(properties, parent_column=-1)
    return Tree(text=text, header=header, root=root, footer=reader.remarks(), comments=comments)


class _Reader:
    def __init__(self, text: str, events: deque[Event], tokens: deque[Token]) -> None:
        self._text = text
        self._events = events
        self._tokens = tokens
        self._unowned: list[Token] = []
        self._taken_to = 0  # the end of the last token that is not a remark
        self._owned_to = 0  # and of the last one that has an owner

    def properties(self) -> list[str]:
        """The anchor and the tag of the next node."""
        event = self._events[0]
        if isinstance(event, yaml.AliasEvent):
            return []
        return [self._take().text for each in (event.anchor, event.tag) if each is not None]

    def header(self, *, whole: bool) -> list[Token]:
        """The remarks that are about the file, and not about its first entry."""
        self._peek()
        ends = [
            count
            for count, remark in enumerate(self._unowned, 1)
            if whole or remark.kind != "comment" or remark.gap or _ABOUT_THE_FILE.match(remark.text)
        ]
        return self._own(max(ends, default=0))

    def remarks(self) -> list[Token]:
        self._peek()
        return self._own(len(self._unowned))

    def node(self, properties: list[str], *, parent_column: int) -> Node:
        is_omitted = self._is_omitted()
        event = self._events.popleft()
        node = Node(kind="leaf", start=self._taken_to, end=self._taken_to, properties=properties)
        if event.anchor is not None:
            (node.uses if isinstance(event, yaml.AliasEvent) else node.defines).add(event.anchor)
        if isinstance(event, yaml.CollectionStartEvent):
            self._fill_collection(node, event, parent_column)
        elif not is_omitted:
            leaf = self._take()
            node.text, node.start = leaf.text, leaf.start
            if leaf.text[0] in "|>":
                self._fill_block_scalar(node, parent_column)
        node.end = self._taken_to
        return node

    def _fill_block_scalar(self, node: Node, parent_column: int) -> None:
        lines = self._take().text.split("\n")[1:]
        if stated := node.text.strip("|>+-"):
            indent = parent_column + int(stated)
        elif filled := next((line for line in lines if line.strip(" ")), None):
            indent = len(filled) - len(filled.lstrip(" "))
        else:
            indent = max(map(len, lines), default=0)
        node.body = [line[indent:] for line in lines]
        # The parser counts the blank lines after it as its own, even when they add nothing.
        while node.body and not node.body[-1] and not node.keeps_blank_lines:
            node.body.pop()
            end, self._taken_to = self._taken_to, self._taken_to - len(lines.pop()) - 1
            self._tokens.appendleft(Token("blank", "", self._taken_to + 1, end, 0, None))
        self._owned_to = self._taken_to

    def _fill_collection(self, node: Node, event: Event, parent_column: int) -> None:
        first = self._peek()
        assert first
        node.start = first.start
        node.kind = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
        if not event.flow_style:
            node.style = "block"
        elif first.text in ("{", "[") and first.end == event.end_mark.index:
            node.style = "flow"
            self._take()
            node.opening = self._beside()
        else:
            node.style = "pair"
        while not isinstance(self._events[0], yaml.CollectionEndEvent):
            entry = self._entry(node)
            node.entries.append(entry)
            node.defines |= entry.defines
            node.uses |= entry.uses
        self._events.popleft()
        if node.style == "block":
            node.tail = self._deeper_than(parent_column)
        elif node.style == "flow":
            node.tail = self.remarks()
            self._take()

    def _entry(self, parent: Node) -> Entry:
        above, first = self.remarks(), self._peek()
        assert first
        name: str | int = len(parent.entries)
        key = None
        if parent.kind == "map":
            self._take_sign("?")
            name = getattr(self._events[0], "value", first.text)
            key = self.node(self.properties(), parent_column=first.column)
            colon = self._peek()
            is_ours = parent.style != "block" or (colon and colon.column >= first.column)
            if is_ours and self._take_sign(":"):
                above += self._own(len(self._unowned))  # only an explicit `? key` has any
        elif parent.style == "block":
            self._take_sign("-")
        sign_end = self._taken_to
        properties = self.properties()
        head_end = self._taken_to
        opening, inner = None, []
        if not self._is_omitted():
            opening = self._beside()
            if getattr(self._events[0], "flow_style", None) is not False:
                inner = [remark for remark in self.remarks() if remark.kind == "comment"]
        value = self.node(properties, parent_column=first.column)
        entry = Entry(
            name=name, key=key, value=value, start=first.start, column=first.column,
            sign_end=sign_end, head_end=head_end, end=value.end, above=above, opening=opening,
            inner=inner,
        )  # fmt: skip
        if parent.style == "flow":
            entry.has_comma = self._take_sign(",")
            entry.beside = self._beside()
        elif parent.style == "block" and value.style != "block":
            entry.beside = self._beside()
            entry.below = self._deeper_than(first.column)
        entry.end = self._owned_to
        return entry

    def _is_omitted(self) -> bool:
        if not isinstance(self._events[0], yaml.ScalarEvent):
            return False
        start, end = written_span(self._text, self._events[0])
        return start == end

    def _peek(self) -> Token | None:
        while self._tokens and self._tokens[0].is_remark:
            self._unowned.append(self._tokens.popleft())
        return self._tokens[0] if self._tokens else None

    def _take(self) -> Token:
        self._peek()
        token = self._tokens.popleft()
        self._taken_to = self._owned_to = token.end
        return token

    def _take_sign(self, sign: str) -> bool:
        token = self._peek()
        if token is None or (token.kind, token.text) != ("sign", sign):
            return False
        self._take()
        return True

    def _beside(self) -> Token | None:
        self._peek()
        return self._own(1)[0] if self._unowned and self._unowned[0].gap is not None else None

    def _deeper_than(self, column: int) -> list[Token]:
        self._peek()
        count = 0
        for seen, remark in enumerate(self._unowned, 1):
            if remark.kind != "blank":
                if remark.column <= column:
                    break
                count = seen
        return self._own(count)

    def _own(self, count: int) -> list[Token]:
        owned, self._unowned = self._unowned[:count], self._unowned[count:]
        if owned:
            self._owned_to = max(self._owned_to, owned[-1].end)
        return owned
