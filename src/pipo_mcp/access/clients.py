"""Register OAuth clients without keeping them: a client's id is its registration, signed.

So no number of strangers can fill a table or the disk, or push out the owner's client. The
signature keeps a web page, which cannot register, from making up an id and asking for consent.
"""

import base64
import hmac
import re
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

import attrs

from pipo_engine.access.guard import Guard
from pipo_engine.access.sites import LOOPBACK
from pipo_engine.access.tokens import same_text
from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.values import read_json, write_json
from pipo_mcp.access.grants import Grants

__all__ = ["Client", "Clients", "is_local"]

_MOST_URIS = 10
_MOST_URI_CHARACTERS = 2000  # together: the id travels in a URL
_LONGEST_NAME = 80
# With no login before the host, behind which another could pass for it, and no fragment.
_URI = re.compile(r"https?://[a-z0-9._:\[\]-]+([/?][!$-~]*)?")


@attrs.frozen
class Client:
    id: str
    name: str  # its own claim, as one line of visible characters
    redirect_uris: tuple[str, ...]


def is_local(uri: str) -> bool:
    host = urlsplit(uri).hostname
    return host in LOOPBACK or f"[{host}]" in LOOPBACK


class Clients:
    def __init__(self, engine: Engine) -> None:
        self._guard = engine.part(Guard)
        self._grants = engine.part(Grants)

    def register(self, name: str | None, redirect_uris: Sequence[str]) -> Client:
        """The addresses are in their normal form. Raises `ValueError` for a fault in them."""
        characters = sum(map(len, redirect_uris))
        if not 1 <= len(redirect_uris) <= _MOST_URIS or characters > _MOST_URI_CHARACTERS:
            most = f"at most {_MOST_URI_CHARACTERS} characters together"
            raise ValueError(f"give 1 to {_MOST_URIS} redirect URIs, of {most}")
        for uri in redirect_uris:
            if not (_URI.fullmatch(uri) and (uri.startswith("https:") or is_local(uri))):
                raise ValueError(
                    "a redirect URI must be https, or http on 127.0.0.1, localhost or [::1], "
                    "with no login and no fragment"
                )
        name = _visible(name or "") or "an unnamed client"
        claim = _encoded(write_json([secrets.token_hex(6), name, *redirect_uris]).encode())
        return Client(f"{claim}.{self._signature_of(claim)}", name, tuple(redirect_uris))

    def find(self, client_id: str) -> Client | None:
        """A client with a grant outlasts a change of the engine key."""
        claim, _, signature = client_id.partition(".")
        has_grant = any(each.client_id == client_id for each in self._grants.live())
        if not (has_grant or same_text(signature, self._signature_of(claim))):
            return None
        _, name, *redirect_uris = read_json(base64.urlsafe_b64decode(f"{claim}=="))
        return Client(client_id, name, tuple(redirect_uris))

    def _signature_of(self, claim: str) -> str:
        if not (key := self._guard.key()):
            hint = "make another with `pipo engine restart`"
            raise PipoError("unavailable", "the engine key is missing", hint=hint)
        signed = f"OAuth client {claim}".encode(errors="replace")
        return _encoded(hmac.digest(key.encode(), signed, "sha256")[:18])


def _visible(text: str) -> str:
    words = "".join(each if each.isprintable() else " " for each in text).split()
    return " ".join(words)[:_LONGEST_NAME]


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
