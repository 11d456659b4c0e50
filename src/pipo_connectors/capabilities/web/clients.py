"""A runner's connections, and the proxies and certificates that its environment names.

Each attempt borrows a client of its own, because one httpx pool slows down with every connection
that it holds. A client is a bare transport: it keeps no cookies, follows no redirect, reads no
`.netrc`, and costs less for each request than an `AsyncClient`.
"""

import ipaddress
import ssl
from collections.abc import Callable, Mapping

import attrs
import httpx
import trio

from pipo_connectors.capabilities.certificates import trust_authorities
from pipo_connectors.capabilities.web.origins import web_url
from pipo_connectors.failures import StepError

__all__ = ["Client", "Clients"]

# Common servers close an idle connection after 2 s or more. A POST that crosses such a close on
# the wire could not safely be sent again, so a connection is given up well before.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=4, keepalive_expiry=1)
_CLOSING_S = 1


@attrs.frozen
class Client:
    transport: httpx.AsyncBaseTransport
    proxy: str | None


class Clients:
    """One for each runner. `transport` replaces the network."""

    def __init__(
        self,
        *,
        environ: Mapping[str, str],
        transport: Callable[[], httpx.AsyncBaseTransport] | None = None,
    ) -> None:
        self._environ = environ
        self._transport = transport
        self._proxies = {
            scheme: proxy
            for scheme in ("http", "https", "all", "no")
            if (proxy := environ.get(f"{scheme}_proxy", environ.get(f"{scheme.upper()}_PROXY")))
        }
        self._free: dict[str | None, list[Client]] = {}
        # It trusts nobody until the first https request: loading certificates is slow.
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._has_certificates = False

    def borrow(self, url: httpx.URL) -> Client:
        """Hand it to `give_back` after a whole exchange, and otherwise to `discard`."""
        proxy = self._proxy_for(url) if self._proxies else None
        if not self._has_certificates and (url.scheme == "https" or proxy):
            self._load_certificates()
        if free := self._free.get(proxy):
            return free.pop()
        return Client(self._transport() if self._transport else self._connect(proxy), proxy)

    def give_back(self, client: Client) -> None:
        self._free.setdefault(client.proxy, []).append(client)

    async def discard(self, client: Client) -> None:
        with trio.move_on_after(_CLOSING_S, shield=True):
            await client.transport.aclose()

    async def aclose(self) -> None:
        """Close what is idle. Works in a cancelled scope too."""
        free, self._free = self._free, {}
        for clients in free.values():
            for client in clients:
                await self.discard(client)

    def _connect(self, proxy: str | None) -> httpx.AsyncBaseTransport:
        through = None
        if proxy:
            if not (url := web_url(proxy if "://" in proxy else f"http://{proxy}")):
                raise StepError(
                    "connection",
                    "the proxy in the environment is not an http or https URL",
                    hint="correct HTTP_PROXY, HTTPS_PROXY or ALL_PROXY, or set NO_PROXY",
                )
            through = httpx.Proxy(url, ssl_context=self._tls if url.scheme == "https" else None)
        return httpx.AsyncHTTPTransport(verify=self._tls, proxy=through, limits=_LIMITS)

    def _proxy_for(self, url: httpx.URL) -> str | None:
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        if _is_this_machine(url.raw_host.decode()):
            return None
        if proxy_bypass_environment(url.netloc.decode(), self._proxies):
            return None
        return self._proxies.get(url.scheme) or self._proxies.get("all")

    def _load_certificates(self) -> None:
        trust_authorities(self._tls, self._environ)
        self._has_certificates = True


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
