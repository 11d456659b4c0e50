"""The `web` and `logins` of a step that may call some origins."""

from collections.abc import Sequence

import attrs

from pipo_connectors.capabilities.web import Clients, Web
from pipo_connectors.http_call.logins import Login, Logins
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.memory import StepMemory
from pipo_runner.live.granting.trail import StepTrail

__all__ = ["grant", "web_for"]

_TOKENS = "$oauth2"


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    services = granting.services
    # Not the step's own memory: a refresh token that one step rotates is spent for all of them.
    shared = attrs.evolve(granting, step=_TOKENS)
    return {
        "web": web_for(services, [granting.render(each.target) for each in grants]),
        "logins": Logins(
            services.shared(_logins),
            services.clock,
            StepTrail(granting),
            lambda: StepMemory(shared),
        ),
    }


def web_for(services: Services, origins: Sequence[str]) -> Web:
    return Web(services.shared(_clients), origins)


def _logins(services: Services) -> dict[str, Login]:
    return {}


def _clients(services: Services) -> Clients:
    return Clients(environ=services.setting.environ, transport=services.setting.transport)
