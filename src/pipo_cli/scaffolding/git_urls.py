"""Read a template's git URL. Only what is known to be a plain address gets as far as git.

No refusal repeats the URL, which may hold a credential.
"""

import os
import re
from urllib.parse import unquote

import attrs

from pipo_lang.errors import PipoError

__all__ = ["GitUrl", "is_git_url", "parse_git_url"]

_HOST = r"(?P<host>[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:]+\])"
_USER = r"(?:\w[\w.-]*@)?"
_PATH = r"[\w~/.][\w~/.+%-]*"
_WEB = (
    rf"(?P<scheme>https?)://(?:(?P<login>[^/@?\s]+)@)?(?P<place>{_HOST}(?::\d{{1,5}})?)(/{_PATH})"
)
_OTHERS = {
    "ssh": rf"ssh://{_USER}{_HOST}(:\d{{1,5}})?/{_PATH}",
    "file": r"file:///[^?\x00-\x1f\x7f]+",
}
_LIKE_SCP = rf"{_USER}{_HOST}:(?!//){_PATH}"
_LOOPBACK = frozenset({"127.0.0.1", "[::1]", "localhost"})
_FORMS = "https://host/path, ssh://host/path, user@host:path or file:///path"


@attrs.frozen(kw_only=True)
class GitUrl:
    address: str  # with no credential
    transport: str
    ref: str = ""
    folder: str = ""
    origin: str = ""  # to which the login may be sent
    login: tuple[str, str] | None = attrs.field(default=None, repr=False)

    def __str__(self) -> str:
        fragment = f"{self.ref}:{self.folder}" if self.folder else self.ref
        return f"{self.address}#{fragment}" if fragment else self.address


def is_git_url(wanted: str) -> bool:
    """As git tells them from paths: by a colon before any slash."""
    return ":" in wanted.partition("/")[0] and not os.path.exists(wanted)


def parse_git_url(wanted: str) -> GitUrl:
    """`<address>`, `<address>#<ref>`, `<address>#<ref>:<folder>` or `<address>#:<folder>`."""
    address, _, fragment = wanted.partition("#")
    url = _parsed(address)
    ref, _, folder = fragment.partition(":")
    names = folder.strip("/").split("/") if folder else []
    if not re.fullmatch(r"(\w[\w./+-]*)?", ref) or not all(map(_is_plain, names)):
        message = "what follows the # of the template's URL is no branch, tag, commit or folder"
        raise PipoError("bad_request", message, hint="write #v2, #v2:some/folder or #:some/folder")
    return attrs.evolve(url, ref=ref, folder="/".join(names))


def _is_plain(name: str) -> bool:
    return name.isprintable() and name not in ("", ".", "..")


def _parsed(address: str) -> GitUrl:
    if web := re.fullmatch(_WEB, address, re.ASCII):
        return _on_the_web(web)
    for transport, pattern in (*_OTHERS.items(), ("ssh", _LIKE_SCP)):
        if re.fullmatch(pattern, address, re.ASCII):
            return GitUrl(address=address, transport=transport)
    message = "the template's URL is not one that Pipo fetches from"
    raise PipoError("bad_request", message, hint=f"write {_FORMS}, with no query")


def _on_the_web(parts: re.Match[str]) -> GitUrl:
    if parts["scheme"] == "http" and parts["host"] not in _LOOPBACK:
        message = "anyone on the way could change a template that comes over plain http"
        raise PipoError("bad_request", message, hint="use https")
    origin = f"{parts['scheme']}://{parts['place']}"
    url = GitUrl(address=origin + parts.string[parts.end("place") :], transport=parts["scheme"])
    if not parts["login"]:
        return url
    user, _, password = map(unquote, parts["login"].partition(":"))
    if not (user + password).isprintable():
        message = "the login in the template's URL holds a control character"
        raise PipoError("bad_request", message, hint="check its % escapes")
    return attrs.evolve(url, origin=origin, login=(user, password))
