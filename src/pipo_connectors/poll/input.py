"""The running `poll` input."""

from contextlib import suppress
from functools import partial

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Web
from pipo_connectors.fetching.identity import target_of
from pipo_connectors.fetching.rounds import Pace, Rounds
from pipo_connectors.fetching.seen import Seen
from pipo_connectors.http_call.requester import Logins, Requester
from pipo_connectors.poll.asking import Asking
from pipo_connectors.poll.fetches import Fetches
from pipo_connectors.poll.manifest import PollSettings
from pipo_connectors.poll.pages import PageReader
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Input
from pipo_lang.values import as_text

__all__ = ["Poll"]

_PACE = Pace(wait_for_room_ms=5_000)


class Poll:
    def __init__(
        self,
        settings: PollSettings,
        block: Input,
        *,
        intake: Intake,
        memory: Memory,
        web: Web,
        logins: Logins,
        clock: Clock,
        trail: Trail,
        expressions: Expressions,
    ) -> None:
        if settings.select is not None:
            from pipo_connectors.fetching.pages import require_selector

            require_selector(settings.select)
        self._rounds = Rounds(settings, _PACE, clock=clock, memory=memory, trail=trail)
        asking, first_url = Asking(settings, Requester(settings, web, logins), expressions), ""
        with suppress(PipoError):  # each fetch reports it
            first_url = as_text(asking.render(since=None, number=1).get("url"))
        target = target_of([settings.url], [first_url], expressions)
        self._make_seen = partial(
            Seen, target, remember=settings.remember, intake=intake, memory=memory
        )
        self._make_fetches = partial(
            Fetches,
            settings=settings,
            asking=asking,
            reader=PageReader(settings, expressions),
            clock=clock,
            trail=trail,
        )

    def trigger(self) -> None:
        self._rounds.trigger()

    async def run(self) -> None:
        seen = self._make_seen()
        kept = await seen.load()
        fetches = self._make_fetches(seen=seen, position=dict(kept))
        await self._rounds.run(
            partial(seen.during, fetches.fetch), kept, is_urgent=fetches.owes_baseline
        )
