"""The running `crawl` input."""

from functools import partial

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.web import Web
from pipo_connectors.crawl.manifest import CrawlSettings, listed
from pipo_connectors.crawl.scope import Scope
from pipo_connectors.crawl.visits import Visits
from pipo_connectors.crawl.walk import Walk
from pipo_connectors.fetching.identity import secret_remover, target_of
from pipo_connectors.fetching.pages import require_selector
from pipo_connectors.fetching.rounds import Pace, Rounds
from pipo_connectors.fetching.seen import Seen
from pipo_connectors.http_call.requester import Logins, Requester
from pipo_lang.model.pipeline import Input

__all__ = ["Crawl"]

_PACE = Pace(wait_for_room_ms=60_000, is_long=True)


class Crawl:
    def __init__(
        self,
        settings: CrawlSettings,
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
            require_selector(settings.select)
        scope, requester = Scope(settings), Requester(settings, web, logins)
        self._rounds = Rounds(settings, _PACE, clock=clock, memory=memory, trail=trail)
        target = target_of(listed(block.with_["start"]), scope.starts, expressions)
        self._make_seen = partial(
            Seen, target, remember=settings.remember, intake=intake, memory=memory
        )
        self._make_visits = partial(Visits, settings, requester, clock=clock, trail=trail)
        self._make_walk = partial(
            Walk,
            settings=settings,
            scope=scope,
            without_secrets=secret_remover(scope.starts, expressions),
            clock=clock,
            trail=trail,
        )

    def trigger(self) -> None:
        self._rounds.trigger()

    async def run(self) -> None:
        seen = self._make_seen()
        kept = await seen.load()

        async def crawl() -> bool:
            return await self._make_walk(visits=self._make_visits(), seen=seen).run()

        await self._rounds.run(partial(seen.during, crawl), kept)
