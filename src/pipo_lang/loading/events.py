"""Parse text into YAML events with strictyaml's bundled ruamel, corrected to YAML 1.2.

Events come one at a time, so the caller's limits stop a hostile file early. `compose` would
build the whole tree first, and it forgets where an alias stands and whether a tag was written.
"""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any

from strictyaml.ruamel.error import MarkedYAMLError
from strictyaml.ruamel.events import CollectionEndEvent, CollectionStartEvent
from strictyaml.ruamel.loader import BaseLoader

from pipo_lang.loading.document import Position, YamlError, position_after
from pipo_lang.loading.mistakes import explain

__all__ = ["Event", "parse_events", "start_of"]

Event = Any

_LONGEST_KEPT = 100_000  # characters
_MOST_KEPT = 10_000
_DEEPEST_KEPT = 32

_LINE_CONTENT = re.compile(r"[^ \t\n].*")
_NO_CONTENT = re.compile(r"[ \t]*[#\n]")
_OLD_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


class _Parser(BaseLoader):  # type: ignore[misc]
    """Takes tabs as white space, and U+0085, U+2028 and U+2029 as ordinary characters.

    The scanner decides by `peek` but copies text by `prefix`, so showing `peek` a disguised
    text changes no value.
    """

    def __init__(self, text: str) -> None:
        spaced = _LINE_CONTENT.sub(lambda content: content[0].replace("\t", " "), text)
        self._disguised = _OLD_LINE_BREAKS.sub("\ufffd", spaced) + "\0"
        super().__init__(text)

    def peek(self, index: int = 0) -> str:
        offset: int = self.pointer + index
        return self._disguised[offset]

    # These three spare work that ruamel repeats several times for each token.

    @functools.cached_property
    def scanner(self) -> "_Parser":
        return self

    @functools.cached_property
    def reader(self) -> "_Parser":
        return self

    def need_more_tokens(self) -> bool:
        if self.tokens and not self.possible_simple_keys:
            return False
        return bool(super().need_more_tokens())

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        while self.peek() == "\t":
            if blank := _NO_CONTENT.match(self._disguised, self.pointer):
                self.forward(len(blank[0]) - 1)
            elif self.flow_level:
                self.forward()
            else:
                return
            super().scan_to_next_token()


def parse_events(text: str) -> Iterator[Event]:
    """Yield the events of `text`. Raises YamlError where its syntax is wrong."""
    if len(text) > _LONGEST_KEPT:
        return _parsed(text)
    try:
        return iter(_kept(text))
    except _NotKeptError as stop:
        return stop.events


class _NotKeptError(Exception):
    def __init__(self, events: Iterator[Event]) -> None:
        self.events = events


@functools.lru_cache(maxsize=4)
def _kept(text: str) -> list[Event]:
    """An edit reads its base and its result several times, and then the result is checked."""
    events: list[Event] = []
    rest, depth = _parsed(text), 0
    try:
        for event in rest:
            events.append(event)
            depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
            if depth > _DEEPEST_KEPT or len(events) > _MOST_KEPT:
                raise _NotKeptError(itertools.chain(events, rest))
    except YamlError as error:
        # The caller may find an earlier mistake among the events so far.
        raise _NotKeptError(_ending_in(error, events)) from None
    return events


def _ending_in(error: YamlError, events: list[Event]) -> Iterator[Event]:
    yield from events
    raise error


def _parsed(text: str) -> Iterator[Event]:
    parser = _Parser(text)
    try:
        while parser.check_event():
            yield parser.get_event()
    except MarkedYAMLError as error:
        raise explain(error, text) from None
    except (ValueError, OverflowError, AssertionError):
        # ruamel lets these out for an escape beyond Unicode and for odd %YAML versions.
        raise YamlError(
            "this escape or directive is not valid YAML",
            position_after(text[: parser.pointer]),
            hint="correct or remove it; inside single quotes a backslash is plain text",
        ) from None


def start_of(event: Event) -> Position:
    return Position(event.start_mark.line + 1, event.start_mark.column + 1)
