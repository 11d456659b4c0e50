"""The `web` of a step that may call some origins."""

from collections.abc import Sequence

from pipo_connectors.capabilities.web import Clients, Web
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting, Services

__all__ = ["grant", "web_for"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    return {"web": web_for(granting.services, [granting.render(each.target) for each in grants])}


def web_for(services: Services, origins: Sequence[str]) -> Web:
    return Web(services.shared(_clients), origins)


def _clients(services: Services) -> Clients:
    return Clients(environ=services.setting.environ, transport=services.setting.transport)
