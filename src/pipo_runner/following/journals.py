"""Page through the events of other pipelines, and find the place again in a changed journal."""

import re
from collections.abc import Callable, Sequence

from pipo_connectors.capabilities.journals import Found, Page, Place
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_stored_json, write_json, write_stored_json
from pipo_runner.following.generations import generations_of
from pipo_runner.following.places import last_place, last_place_by, row_holding, still_holds
from pipo_runner.following.snapshots import snapshot_of
from pipo_runner.history.showing import Screen
from pipo_runner.home import Home

__all__ = ["HomeJournals"]

_EVENTS_SCANNED = 200_000
_MOST_ROWS = 1024
_MOST_BYTES = 2 << 20
# Events of a whole pipeline that packets bring about, and that could thus keep a ring turning.
_DUE_TO_PACKETS = (
    *("output.", "step."),
    *("pipeline.escalated", "pipeline.quiet", "pipeline.stall", "pipeline.unjammed"),
)


class HomeJournals:
    def __init__(
        self, home: Home, *, own: str, named: Sequence[str], mask: Callable[[str], str]
    ) -> None:
        if own in named:
            hint = f"remove {own} from pipelines, and follow it from another pipeline"
            raise PipoError("config", "a pipeline cannot follow its own events", hint=hint)
        self._home = home
        self._own = own
        self._named = list(named)
        self._screen = Screen(mask, withheld=None)

    def names(self) -> list[str]:
        return self._named or [name for name in self._home.pipeline_names() if name != self._own]

    def end_of(self, pipeline: str) -> Place | None:
        with snapshot_of(self._journal_of(pipeline)) as ask:
            return last_place(ask) if ask else None

    def read(self, pipeline: str, after: Place, types: Sequence[str]) -> Page:
        with snapshot_of(self._journal_of(pipeline)) as ask:
            if not ask:
                return Page([], after)
            place, notice = after, None
            if not (after.row and still_holds(ask, after)):
                place = last_place_by(ask, after.at)
                if after.row:
                    notice = f"the journal of {pipeline} was replaced; only newer events follow"
            following, _ = ask("bounds", seq=place.seq)
            end = row_holding(ask, (following or place.seq) + _EVENTS_SCANNED)
            if not end or end.seq <= place.seq:
                return Page([], place, notice=notice)
            # A stop may have come between two events of one row.
            row_end = max(place.seq, (row_holding(ask, place.seq) or place).seq)
            if place.row and following and following > row_end + 1:
                notice = f"some events of {pipeline} were removed before they could be read"
            stored, is_cut = ask(
                "rows",
                needles=write_json([_needle(type) for type in types]),
                first=place.row if row_end > place.seq else place.seq + 1,
                last=end.row,
                rows=_MOST_ROWS,
                bytes=_MOST_BYTES,
            )
            rows = sorted(read_stored_json(stored))
            if is_cut:
                end = row_holding(ask, rows[-1][0]) or end
            has_more = ask("bounds", seq=end.seq)[0] is not None
        return Page(self._found(rows, place, types), end, has_more, notice)

    def _found(self, rows: list[Value], after: Place, types: Sequence[str]) -> list[Found]:
        is_wanted = re.compile(
            "|".join(re.escape(type).replace(r"\*", ".*") for type in types)
        ).fullmatch
        generations = generations_of([(row[4], row[5]) for row in rows], self._home)
        return [
            Found(
                event,
                Place(at, seq, event["seq"]),
                generation if unit or event["type"].startswith(_DUE_TO_PACKETS) else 0,
            )
            for (seq, at, unit, events, *_), generation in zip(rows, generations, strict=True)
            for event in self._screen.events(seq, at, unit, events)
            if event["seq"] > after.seq and is_wanted(event["type"])
        ]

    def _journal_of(self, pipeline: str) -> str:
        if pipeline == self._own or "/" in pipeline or pipeline not in (self._named or [pipeline]):
            hint = "list it in pipelines"
            raise PipoError("breach", f"this input may not follow {pipeline}", hint=hint)
        return self._home.journal_of(pipeline)


def _needle(type: str) -> str:
    """How an event of this type begins in a stored row."""
    opening, star, _ = type.partition("*")
    return "[" + write_stored_json(opening).removesuffix('"' if star else "")
