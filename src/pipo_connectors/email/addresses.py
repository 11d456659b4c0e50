"""Read mail addresses, and render them so that packet data can fill one in but never add one."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.templates import Piece, compile_pieces
from pipo_lang.wording import quoted

__all__ = ["Address", "addresses_in", "compile_addresses", "require_addresses"]

_LONGEST_ENTRY = 10_000
_LONGEST_MAILBOX = 254
# Stricter than the standard library, which makes addresses out of whatever it is given.
_MAILBOX = r"(?a:[\w.+'#$%&!*/=?^`{|}~-]++)@[\w-]++(?:\.[\w-]++)*+"
_ADDRESS = re.compile(
    rf'\s*+(?:(?P<name>(?:"[^"\r\n]*+"|[^",<>\r\n])*+)<(?P<named>{_MAILBOX})>|(?P<bare>{_MAILBOX}))'
    r"\s*+(?:,(?!\Z)|\Z)"
)
# Without % and !, by which some servers relay to another domain.
_PART_OF_AN_ADDRESS = re.compile(r"[\w.+'#$&*/=?^`{|}~@-]*")
_NOT_IN_A_NAME = re.compile(r'[\s\x00-\x1f\x7f-\x9f"\\]+|=(?=\?)')
_NAME_ENDS = re.compile(r"[^,]*<")


class Address(NamedTuple):
    mailbox: str  # in ASCII
    name: str = ""


def addresses_in(text: str) -> list[Address] | None:
    """One or more, with commas between them. None if any part is not an address."""
    addresses, position = [], 0
    while position < len(text) <= _LONGEST_ENTRY:
        if not (found := _ADDRESS.match(text, position)):
            return None
        local, _, domain = (found["named"] or found["bare"]).partition("@")
        try:
            mailbox = f"{local}@{domain.encode('idna').decode()}"
        except UnicodeError:
            return None
        if len(mailbox) > _LONGEST_MAILBOX:
            return None
        addresses.append(Address(mailbox, " ".join((found["name"] or "").replace('"', "").split())))
        position = found.end()
    return addresses or None


def require_addresses(entries: Iterable[str], *, setting: str) -> list[Address]:
    addresses = []
    for entry in entries:
        if not (found := addresses_in(entry)):
            raise StepError(
                "encode",
                f"{quoted(entry)} in with.{setting} is not a mail address",
                hint="write name@example.com or Name <name@example.com>; check the fields it reads",
            )
        addresses += found
    return addresses


def compile_addresses(setting: str | list[str], parse: Parse) -> Compiled:
    """Renders to text or a list, as it was written."""
    if isinstance(setting, str):
        return _compile_entry(setting, parse)
    entries = [_compile_entry(entry, parse) for entry in setting]
    return lambda scope: [entry(scope) for entry in entries]


def _compile_entry(template: str, parse: Parse) -> Callable[[Scope], str]:
    render_pieces = compile_pieces(template, parse)

    def render(scope: Scope) -> str:
        pieces = render_pieces(scope)
        return "".join(
            _guarded(text, pieces[:index], pieces[index:]) if from_packet else text
            for index, (text, from_packet) in enumerate(pieces)
        )

    return render


def _guarded(text: str, before: list[Piece], after: list[Piece]) -> str:
    if _authors(before).count('"') % 2 and _NAME_ENDS.match(_authors(after).partition('"')[2]):
        return _NOT_IN_A_NAME.sub(" ", text)
    if _NAME_ENDS.match(_authors(after)):
        return '"' + _NOT_IN_A_NAME.sub(" ", text) + '"'
    if not _PART_OF_AN_ADDRESS.fullmatch(text := text.strip()):
        raise StepError(
            "breach",
            "packet data in a mail address must be one plain address, or a part of one",
            hint="give each recipient an entry of its own; write a name as ${data.name} <address>",
        )
    return text


def _authors(pieces: list[Piece]) -> str:
    return "".join(text for text, from_packet in pieces if not from_packet)
