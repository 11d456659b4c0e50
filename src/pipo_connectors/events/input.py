"""The running `events` input: it keeps a place in each journal that it follows."""

from contextlib import suppress
from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.journals import Journals, Place
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.events.manifest import TROUBLE, EventsSettings
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["Events"]

_LOOK_MS = 500
_SAVE_MS = 10_000  # a place that only passed over other types is not worth a commit at each look
# One pipeline can still report on another that reports, but no ring of them goes on for ever.
_LAST_GENERATION = 2
_NEWCOMERS = "*"  # the mark for a pipeline that first appears later


class Events:
    def __init__(
        self,
        settings: EventsSettings,
        block: object,
        *,
        journals: Journals,
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self._named = settings.pipelines
        self._types = settings.types or TROUBLE
        self._journals = journals
        self._intake = intake
        self._memory = memory
        self._clock = clock
        self._trail = trail
        self._places: dict[str, Place] = {}
        self._unsaved: dict[str, Value] = {}
        self._unreadable: set[str] = set()

    async def run(self) -> NoReturn:
        clock = self._clock
        await self._take_up()
        saved_at = clock.steady()
        while True:
            names = self._named or await clock.in_thread(self._journals.names)
            have_more = [await self._follow(name) for name in names]
            if self._unsaved and clock.steady() - saved_at >= _SAVE_MS:
                await self._memory.save(self._unsaved)
                self._unsaved, saved_at = {}, clock.steady()
            if not any(have_more):
                await clock.sleep(_LOOK_MS)

    async def _take_up(self) -> None:
        now, kept = Place(self._clock.now() - 1), await self._memory.load("")
        places = {
            name: Place(*kept[name]) for name in kept if not self._named or name in self._named
        }
        if _NEWCOMERS not in places:
            for name in await self._clock.in_thread(self._journals.names):
                if name not in places:
                    places[name] = await self._end_of(name) or now
            if not self._named:
                places[_NEWCOMERS] = now
            await self._memory.save(
                dict.fromkeys(kept) | {name: [*place] for name, place in places.items()}
            )
        self._places, self._unsaved = places, {}

    async def _end_of(self, name: str) -> Place | None:
        with suppress(PipoError):  # the first read reports it
            if end := await self._clock.in_thread(self._journals.end_of, name):
                return end
            self._trail.log("warn", f"{name} has not run in this home; it is followed once it does")
        return None

    async def _follow(self, name: str) -> bool:
        """Take one page, and say whether there is more."""
        place = self._places.get(name) or self._places[_NEWCOMERS]
        try:
            page = await self._clock.in_thread(self._journals.read, name, place, self._types)
        except PipoError as error:
            if name not in self._unreadable:
                self._unreadable.add(name)
                self._trail.failed(error)
            return False
        self._unreadable.discard(name)
        if page.notice:
            self._trail.log("warn", page.notice)
        records = [
            Record(
                {"pipeline": name, **event},
                f"{name}#{event['seq']}",
                {name: [*after]},
                {"generation": generation + 1},
            )
            for event, after, generation in page.found
            if generation < _LAST_GENERATION
        ]
        if records:
            await self._intake.feed(records, marks={name: [*page.place]})
            self._unsaved.pop(name, None)
        elif page.place != place:
            self._unsaved[name] = [*page.place]
        self._places[name] = page.place
        return page.has_more
