"""Make the result of an operation fit for an agent to see.

The values at the redacted paths are learnt from the result, and from the journal's payloads of
every packet that it names. Where those cannot be had, nothing is known about what a text quotes,
so the text is withheld.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from itertools import chain

import attrs
import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json
from pipo_mcp.redaction.paths import Paths
from pipo_mcp.redaction.quotations import REDACTED, Quotations
from pipo_mcp.redaction.results import Mentions, Role, ids_in, packet_of, roles_in
from pipo_mcp.redaction.spellings import pieces_of

__all__ = ["REDACTED", "WITHHELD", "PacketData", "redacted"]

WITHHELD = "[withheld: it may quote redacted data]"

_MOST_PACKETS = 1000
_MOST_PIECES = 10_000

Stored = Mapping[str, Sequence[Value] | None]
# By packet, every payload of it and of its copies. None, or no entry, unless all can be read.
PacketData = Callable[[list[str]], Awaitable[Stored]]


async def redacted(value: Value, *, paths: Sequence[str], packet_data: PacketData) -> Value:
    """Leaves `value` as it is. Ids, states, counts and times are never changed."""
    if not paths:
        return value
    mentions = await trio.to_thread.run_sync(Mentions().gather, value)
    ids = list(mentions.subjects | mentions.in_text)[:_MOST_PACKETS]
    try:
        stored = await packet_data(ids) if ids else {}
    except PipoError:
        stored = {}
    return await trio.to_thread.run_sync(_screened, value, Paths.parse(paths), mentions, stored)


def _screened(value: Value, paths: Paths, mentions: Mentions, stored: Stored) -> Value:
    pieces: set[str] = set()

    def learn(payloads: Iterable[Value]) -> bool:
        new: set[str] = set()
        found = (each for payload in payloads for each in paths.values_in(payload))
        for piece in chain.from_iterable(map(pieces_of, found)):
            if piece not in pieces:
                new.add(piece)
                if len(pieces) + len(new) > _MOST_PIECES:
                    return False
        pieces.update(new)
        return True

    known = {id for id, payloads in stored.items() if payloads is not None and learn(payloads)}
    knows_those_shown = learn(mentions.payloads)
    screen = _Screen(paths, Quotations(pieces).mask, known)
    if not (knows_those_shown and known.issuperset(mentions.subjects)):
        return screen.record(value, False)
    # That a packet does not exist is no news about its data.
    is_absence = isinstance(value, dict) and value.get("code") == "not_found"
    return screen.record(value, True if is_absence else None)


@attrs.frozen
class _Screen:
    _paths: Paths
    _mask: Callable[[str], str]
    _known: set[str]  # packets whose redacted values `_mask` knows

    def record(self, value: Value, is_known: bool | None) -> Value:
        """`is_known` is None outside any packet's record, where each text is judged by its ids."""
        if isinstance(value, str):
            if is_known is None:
                is_known = self._known.issuperset(ids_in(value))
            return self._mask(value) if is_known else WITHHELD
        if isinstance(value, list):
            return [self.record(item, is_known) for item in value]
        if not isinstance(value, dict):
            return value
        if packet := packet_of(value):
            is_known = packet in self._known
        return value | {
            key: self._member(value[key], role, is_known)
            for key, role in roles_in(value)
            if role != "name"
        }

    def _member(self, value: Value, role: Role, is_known: bool | None) -> Value:
        if role == "payload":
            return WITHHELD if is_known is False else self._payload(value, self._paths)
        if role == "places" and isinstance(value, list):
            value = list(dict.fromkeys(map(self._paths.shown_part, value)))
        elif role == "report":
            quoted = ids_in(write_json(value))
            is_known = bool(quoted) and self._known.issuperset(quoted)
        return self.record(value, is_known)

    def _payload(self, value: Value, paths: Paths) -> Value:
        if paths.end_here:
            return REDACTED
        if isinstance(value, str):
            return self._mask(value)
        if isinstance(value, list):
            return [self._payload(item, paths.at_index(n)) for n, item in enumerate(value)]
        if isinstance(value, dict):
            shown: dict[str, Value] = {}
            for key, item in value.items():
                name = self._mask(key)
                unique = f"{name} {len(shown) + 1}" if name in shown else name
                shown[unique] = self._payload(item, paths.at_key(key))
            return shown
        if type(value) in (int, float) and REDACTED in self._mask(write_json(value)):
            return REDACTED
        return value
