"""What a capability is made from. No connector sees any of this."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_lang.values import as_text
from pipo_runner.flow.graph import Graph
from pipo_runner.journal.rows import Rows
from pipo_runner.journal.store import Journal
from pipo_runner.live.commits import Commits
from pipo_runner.live.setting import Setting
from pipo_runner.live.steering import Steering
from pipo_runner.live.terminal import Log
from pipo_runner.secrets.masking import Masker

__all__ = ["Granting", "Services"]

Shared = TypeVar("Shared")


@attrs.frozen(kw_only=True)
class Services:
    """One runner's, for all of its versions."""

    setting: Setting
    masker: Masker
    log: Log
    journal: Journal
    rows: Rows
    commits: Commits
    steering: Steering
    # The variables that hold a secret of any version or of the home. No child process gets them.
    secret_references: set[str] = attrs.Factory(set)
    _shared: dict[Callable[..., Any], Any] = attrs.Factory(dict)

    @property
    def clock(self) -> Clock:
        return Clock(self.setting.now, self.setting.threads.run)

    def shared(self, make: Callable[["Services"], Shared]) -> Shared:
        """What `make` gave when it was first asked for. If that has `aclose`, the end calls it."""
        if make not in self._shared:
            self._shared[make] = make(self)
        made: Shared = self._shared[make]
        return made

    def child_environ(self) -> dict[str, str]:
        from pipo_runner.secrets.providers import without_secrets

        return without_secrets(self.setting.environ, self.secret_references)

    async def aclose(self) -> None:
        for made in self._shared.values():
            aclose: Callable[[], Awaitable[None]] | None = getattr(made, "aclose", None)
            if aclose:
                await aclose()


@attrs.frozen
class Granting:
    """For one step of one version."""

    services: Services
    graph: Graph
    step: str  # an input's name, a node's id or a cursor
    settings: Any  # the step's own, as its connector gets them

    def render(self, template: str) -> str:
        return as_text(self.graph.render(template, self.services.setting.now()))
