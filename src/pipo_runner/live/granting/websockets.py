"""The `websockets` of an input that may connect to an origin."""

from collections.abc import Sequence

from pipo_connectors.capabilities.websockets import WebSockets
from pipo_connectors.manifest import Grant
from pipo_connectors.websocket.addresses import address_of
from pipo_runner.live.granting.context import Granting

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    addresses = [address_of(granting.render(each.target)) for each in grants]
    origins = {address.origin for address in addresses if address}
    return {"websockets": WebSockets(origins, granting.services.setting.environ)}
