"""Tell how many `events` inputs lie behind a packet, through any chain that has carried it."""

from collections.abc import Sequence
from contextlib import suppress

from pipo_lang.errors import PipoError
from pipo_lang.values import read_stored_json, write_json
from pipo_runner.following.snapshots import snapshot_of
from pipo_runner.home import Home
from pipo_runner.journal.hiding import parsed

__all__ = ["generations_of"]

Origin = tuple[str | None, str | None]  # a unit's trigger and its stored meta

_LONGEST_CHAIN = 17


def generations_of(origins: Sequence[Origin], home: Home, hops: int = _LONGEST_CHAIN) -> list[int]:
    generations = [0] * len(origins)
    senders: dict[str, list[tuple[int, str]]] = {}
    for index, (trigger, stored) in enumerate(origins):
        if trigger == "events":
            generations[index] = (parsed(stored) or {}).get("generation", 1)
        elif trigger == "pipeline" and (upstream := (parsed(stored) or {}).get("upstream")):
            senders.setdefault(upstream["pipeline"], []).append((index, upstream["packet_id"]))
    for sender, packets in senders.items() if hops else ():
        known = _origins_in(home.journal_of(sender), [id for _, id in packets])
        earlier = generations_of([known.get(id, (None, None)) for _, id in packets], home, hops - 1)
        for (index, _), generation in zip(packets, earlier, strict=True):
            generations[index] = generation
    return generations


def _origins_in(journal: str, ids: Sequence[str]) -> dict[str, Origin]:
    with suppress(PipoError), snapshot_of(journal) as ask:
        if ask:
            rows = read_stored_json(ask("origins", ids=write_json(ids))[0])
            return {id: (trigger, meta) for id, trigger, meta in rows}
    return {}
