"""A step's broker and its login, as they are once secrets and variables are filled in."""

import secrets

import attrs

from pipo_connectors.capabilities.server import Server
from pipo_connectors.mqtt.addresses import Address, address_of
from pipo_connectors.mqtt.manifest import BrokerSettings, broker_problems
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms

__all__ = ["Broker", "broker_of", "new_client_id"]


@attrs.frozen(kw_only=True, repr=False)
class Broker:
    address: Address
    tls_files: dict[str, str]
    keepalive_s: int
    timeout_s: float

    @property
    def origin(self) -> str:
        return self.address.origin


def broker_of(settings: BrokerSettings, server: Server) -> Broker:
    """Raises `PipoError` for settings that cannot work."""
    url = server.fixed(settings.url)
    for problem in broker_problems(attrs.evolve(settings, url=url), is_rendered=True):
        raise PipoError("config", problem.message, hint=problem.hint)
    address = address_of(url)
    assert address
    login = settings.username, settings.password
    username, password = (each and server.fixed(each) for each in login)
    address = address._replace(
        username=username or address.username, password=password or address.password
    )
    if address.password:
        server.hide("mqtt password", address.password)
    return Broker(
        address=address,
        tls_files={name: server.path(path) for name, path in settings.tls_files.items()},
        keepalive_s=min(max(duration_ms(settings.keepalive) // 1000, 1), 65_535),
        timeout_s=min(max(duration_ms(settings.timeout), 1) / 1000, 86_400),
    )


def new_client_id() -> str:
    """Every broker must take up to 23 letters and digits."""
    return f"pipo{secrets.token_hex(9)}"
