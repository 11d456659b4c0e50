"""Read YAML that is still being typed. It never fails.

The loader stops at the first mistake, and a line under the cursor usually is one. Here,
indentation alone decides what belongs to what, so an open quote or bracket spoils one entry.
"""

import re
from typing import Any, Literal

from pipo_lang.assisting.sketch import Entry, Sketch, Span, Token
from pipo_lang.diagnostics import KeyPath
from pipo_lang.loading import MAX_BYTES

__all__ = ["sketch_of"]

_DEEPEST = 64
_MOST_STEPS = 50_000  # lines and parts of brackets: more than the loader lets a file hold
_CONTENT = re.compile(r"(?:\s|#.*|^(?:---|\.\.\.|%.*)(?!\S))*+", re.MULTILINE)
_BLANKS = re.compile(r"[ \t]*")
_PROPERTIES = re.compile(r"(?:[ \t]|&[\w-]+|!!\w+)*+")
_DASH = re.compile(r"-(?!\S)[ \t]*")
_QUOTED = r""""(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+'"""
_CLOSED = re.compile(_QUOTED)
_PLAIN_KEY = r"""[^\s"'\[{#|>](?:[^\s:]|:(?=\S)|[ \t]++(?![#:]))*+"""
_KEY = re.compile(rf"""("[^"\n]*"|'[^'\n]*'|{_PLAIN_KEY})[ \t]*:(?!\S)""")
_PLAIN = re.compile(r"(?:\S|[ \t]++(?=[^\s#]))*+")
# YAML wants a template quoted between brackets. Until it is, it still counts as one value.
_PLAIN_IN_FLOW = re.compile(
    r"(?:\$\{[^}\n]*+\}?|[^\s,:\[\]{}]|:(?=[^\s,\]}])|[ \t]++(?=[^\s#,:\]}]))*+"
)


def sketch_of(text: str) -> Sketch:
    reader = _Reader(text[:MAX_BYTES])
    reader.read()
    value = _value_of(reader.root, text)
    return Sketch(text, reader.root, reader.tokens, value if isinstance(value, dict) else {})


def _value_of(entry: Entry, text: str) -> Any:
    if not entry.children:
        return entry.scalar and text[slice(*entry.scalar.inner)]
    if members := [child for child in entry.children if child.key]:
        return {child.path[-1]: _value_of(child, text) for child in members}
    return [_value_of(child, text) for child in entry.children]


def _end_of(pattern: re.Pattern[str], text: str, at: int, limit: int | None = None) -> int:
    found = pattern.match(text, at, len(text) if limit is None else limit)
    return found.end() if found else at


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self.root = Entry((), 0, 0)
        self.tokens: list[Token] = []
        self._open = [(-1, self.root)]  # each with its column
        self._steps = iter(range(_MOST_STEPS))

    def read(self) -> None:
        at = 0
        for _ in self._steps:
            if (at := _end_of(_CONTENT, self._text, at)) == len(self._text):
                return
            end = self._line(at)
            for _column, entry in self._open:
                entry.end = end
            at = self._line_end(end)

    def _line(self, at: int) -> int:
        """Read what begins on this line, and say where it ends."""
        text, margin = self._text, self._text.rfind("\n", 0, at) + 1
        if text[at] in "]}":
            return at + 1
        while (dash := _DASH.match(text, at)) and len(self._open) < _DEEPEST:
            parent = self._parent(at - margin, for_item=True)
            self._open.append((at - margin, self._add(parent, at, None)))
            at = dash.end()
        if at == self._line_end(at) or text[at] == "#":
            return at
        parent, column = self._parent(at - margin), at - margin
        at = _end_of(_PROPERTIES, text, at)
        if (key := _KEY.match(text, at)) and len(self._open) < _DEEPEST:
            if parent.scalar and parent.scalar.role == "value" and parent is not self.root:
                self._open.pop()
            token = self._scalar("key", (), at, key.end(1))
            self._open.append((column, self._add(self._open[-1][1], at, token)))
            return self._value("value", key.end())
        if parent.scalar and not parent.children and not self._is_another_key(parent.scalar, at):
            end = _end_of(_PLAIN, text, at)
            parent.scalar.outer = Span(parent.scalar.outer.start, end)
            parent.scalar.inner = Span(parent.scalar.inner.start, end)
            return end
        return self._value("word", at)

    def _is_another_key(self, earlier: Token, at: int) -> bool:
        """A lone word below a lone word is more likely that than a folded value."""
        words = self._text[slice(*earlier.outer)], self._text[at : self._line_end(at)].rstrip()
        return earlier.role == "word" and all(word.isidentifier() for word in words)

    def _parent(self, column: int, *, for_item: bool = False) -> Entry:
        # A list may stand in the column of its key.
        while (top := self._open[-1])[0] > column or (
            top[0] == column and not (for_item and top[1].key)
        ):
            self._open.pop()
        return top[1]

    def _add(self, parent: Entry, at: int, key: Token | None) -> Entry:
        name = self._text[slice(*key.inner)] if key else len(parent.children)
        entry = Entry((*parent.path, name), at, at, key)
        if key:
            key.role, key.path = "key", entry.path
        parent.children.append(entry)
        return entry

    def _value(self, role: Literal["value", "word"], at: int) -> int:
        """Read the value of the innermost open entry."""
        text, entry, before = self._text, self._open[-1][1], at
        at = _end_of(_PROPERTIES, text, at)
        first = text[at : at + 1]
        if first in ("", "\n", "#"):
            return before
        if first in "[{":
            return self._flow(entry, at, self._limit(at))
        if first in "|>":
            body, limit = self._line_end(at), self._limit(at)
            end = body + len(text[body:limit].rstrip())
            entry.scalar = Token("value", entry.path, Span(at, end), Span(body, end))
            self.tokens.append(entry.scalar)
            return end
        end = self._quoted(at, self._limit(at)) if first in "\"'" else _end_of(_PLAIN, text, at)
        entry.scalar = self._scalar(role, entry.path, at, end)
        return end

    def _flow(self, owner: Entry, at: int, limit: int) -> int:
        text, start, is_map = self._text, at, self._text[at] == "{"
        awaiting: Entry | None = None  # a member whose colon has been read
        end = at + 1
        for _ in self._steps:
            if (at := _end_of(_CONTENT, text, end, limit)) >= limit:
                break
            end = at + 1
            if text[at] in "]}":
                break
            if text[at] in ",:" or len(owner.path) >= _DEEPEST:
                awaiting = None
            elif text[at] == "&":
                end = max(end, _end_of(_PROPERTIES, text, at))
            elif is_map and not awaiting and text[at] not in "[{":
                key = self._flow_scalar("word", owner.path, at, limit)
                end = key.outer.end
                if text.startswith(":", colon := _end_of(_BLANKS, text, end)):
                    awaiting, end = self._add(owner, at, key), colon + 1
                    awaiting.end = end
            else:
                entry, awaiting = awaiting or self._add(owner, at, None), None
                if text[at] in "[{":
                    end = self._flow(entry, at, limit)
                else:
                    entry.scalar = self._flow_scalar("value", entry.path, at, limit)
                    end = entry.scalar.outer.end
                entry.end = end
        owner.brackets = Span(start, end)
        return end

    def _flow_scalar(
        self, role: Literal["value", "word"], path: KeyPath, at: int, limit: int
    ) -> Token:
        if self._text[at] in "\"'":
            end = self._quoted(at, limit)
        else:
            end = max(at + 1, _end_of(_PLAIN_IN_FLOW, self._text, at))
        token = self._scalar(role, path, at, end)
        token.in_flow = True
        return token

    def _scalar(
        self, role: Literal["key", "value", "word"], path: KeyPath, start: int, end: int
    ) -> Token:
        quote = self._text[start] if self._text[start] in "\"'" else ""
        is_closed = bool(quote and _CLOSED.fullmatch(self._text, start, end))
        inner = Span(start + len(quote), end - is_closed)
        self.tokens.append(Token(role, path, Span(start, end), inner, quote))
        return self.tokens[-1]

    def _quoted(self, at: int, limit: int) -> int:
        closed = _CLOSED.match(self._text, at, limit)
        return closed.end() if closed else self._line_end(at)

    def _limit(self, at: int) -> int:
        """Where the lines that are indented below the innermost open entry end."""
        if (column := self._open[-1][0]) < 0:
            return len(self._text)
        outside = re.compile(rf"\n {{0,{column}}}[^\s\]}}]").search(self._text, at)
        return outside.start() if outside else len(self._text)

    def _line_end(self, at: int) -> int:
        end = self._text.find("\n", at)
        return len(self._text) if end < 0 else end
