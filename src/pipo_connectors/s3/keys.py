"""An object's key. It stays below the author's prefix, also on a server that maps keys to paths."""

import re

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.templates import compile_pieces
from pipo_lang.wording import quoted

__all__ = ["checked_key", "compile_key", "folder_of", "key_fault"]

_MOST_BYTES = 1024
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\\]")


def compile_key(template: str, parse: Parse) -> Compiled:
    """Always text: a key whose field is missing must not turn into the default one."""
    render = compile_pieces(template, parse)
    return lambda scope: "".join(piece.text for piece in render(scope))


def folder_of(prefix: str) -> str:
    return prefix if not prefix or prefix.endswith("/") else f"{prefix}/"


def key_fault(key: str) -> str | None:
    if not {"", ".", ".."}.isdisjoint(key.split("/")):
        return "has an empty, . or .. segment"
    if _FORBIDDEN.search(key):
        return "holds a control character or a backslash"
    return "is longer than 1,024 bytes" if len(key.encode()) > _MOST_BYTES else None


def checked_key(key: str) -> str:
    """Judged whole: `${a}.${b}` makes `..` although neither part holds it."""
    if fault := key_fault(key):
        raise StepError(
            "breach",
            f"the key {quoted(key)} {fault}",
            hint="check what `prefix` and `key` read, or reject such packets with a validate rule",
        )
    return key
