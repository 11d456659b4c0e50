"""The head of a request as the gateway passes it on. Pure."""

from pipo_runner.listener.connection import PEER
from pipo_runner.listener.parsing import Message

__all__ = ["head_for_a_runner", "head_for_the_app"]

_REMOTE = b"x-pipo-remote"
_NOT_PASSED_ON = frozenset(
    {b"connection", b"keep-alive", b"proxy-authorization", b"te", b"trailer", b"upgrade"}
    | {PEER, _REMOTE}
)
_FRAMING = (b"content-length", b"transfer-encoding")


def head_for_a_runner(message: Message, peer: str) -> bytes:
    """A sender on this machine gets no forwarding headers: the runner takes them for a proxy's."""
    headers = message.headers
    earlier = headers.get(b"x-forwarded-for")
    if earlier is None and b"forwarded" not in headers and peer.startswith(("127.", "::1")):
        return _head(message, peer, {})
    added = {
        _REMOTE: b"1",
        b"x-forwarded-for": b"%b, %b" % (earlier, peer.encode()) if earlier else peer.encode(),
        b"x-forwarded-host": headers.get(b"x-forwarded-host") or headers.get(b"host", b""),
        b"x-forwarded-proto": headers.get(b"x-forwarded-proto", b"http"),
    }
    return _head(message, peer, added)


def head_for_the_app(message: Message, peer: str) -> bytes:
    return _head(message, peer, {})


def _head(message: Message, peer: str, added: dict[bytes, bytes]) -> bytes:
    headers = message.headers
    if added or not _NOT_PASSED_ON.isdisjoint(headers):
        # Were a sender able to name the framing here, its body would pass for a request.
        named = {each.strip() for each in headers.get(b"connection", b"").lower().split(b",")}
        dropped = _NOT_PASSED_ON | named.difference(_FRAMING, (b"host", b"origin"))
        headers = {name: value for name, value in headers.items() if name not in dropped} | added
    return b"%b %b HTTP/%b\r\n%b%b: %b\r\n%b\r\n" % (
        message.method,
        message.target,
        message.version.encode(),
        b"".join([b"%b: %b\r\n" % header for header in headers.items()]),
        PEER,
        peer.encode(),
        b"" if message.keep_alive and message.method != b"HEAD" else b"connection: close\r\n",
    )
