"""The first few words of packets' data, masked, without parsing a large packet."""

import json
from collections.abc import Sequence
from contextlib import suppress

from pipo_lang.values import write_json
from pipo_runner.history.reading import OutOfTime, Reader
from pipo_runner.history.showing import Screen
from pipo_runner.journal.hiding import parsed
from pipo_runner.secrets.masking import hide_references

__all__ = ["previews_of"]

_SHOWN = 200
_READ = 4096  # far more, since half a secret would not be recognised
_AT_ONCE = 50
_BUDGET_S = 0.5


def previews_of(ids: Sequence[str], reader: Reader, screen: Screen) -> dict[str, str]:
    """Leaves out the packets whose data is gone or withheld, or that there was no time for."""
    heads: dict[str, str | None] = {}
    if ids and not screen.withheld:
        with suppress(OutOfTime), reader.limited_to(_BUDGET_S):
            for start in range(0, len(ids), _AT_ONCE):
                some = write_json([*ids[start : start + _AT_ONCE]])
                heads |= reader.ask("heads", ids=some, length=_READ)[0]
    return {id: _preview(head, screen) for id, head in heads.items() if head}


def _preview(head: str, screen: Screen) -> str:
    """`head` is how a step's payloads begin: `[[0,<data>],…`."""
    if len(head) < _READ:
        text = write_json(screen.payload(parsed(head)[0][1]))
    else:
        text = hide_references(head).partition("\x01")[0].partition(",")[2]
        try:
            end = json.JSONDecoder(parse_int=str).raw_decode(text)[1]
            text = write_json(screen.payload(parsed(text[:end])))
        except (ValueError, RecursionError):
            text = screen.text(text) + "…"
    return text if len(text) <= _SHOWN else text[: _SHOWN - 1] + "…"
