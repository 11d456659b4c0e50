"""Spell a new value as YAML, with quotes only where they are needed."""

import json
import re
from typing import Any

from pipo_lang.loading.scalars import plain_value
from pipo_lang.values import write_json

__all__ = ["after_sign", "block_entry", "block_scalar", "inline", "inline_json", "needs_lines"]

_SAFE_UNQUOTED = re.compile(r"(\w|\.{0,2}/)([\w./()-]|:(?=/)| (?=\w))*", re.ASCII)
_SAFE_OUTSIDE_BRACKETS = re.compile(r"([\w($]|\.{0,2}/)([^: ]|:(?=\S)| +(?=[^ #]))*")
_LONGEST_FLOW_LIST = 72
_FARTHEST_FOLD = 2000  # characters; keeps the search for old lines linear


def needs_lines(value: Any) -> bool:
    """Whether `value` is written on lines of its own, wherever that is possible."""
    if isinstance(value, list):
        return len(inline(value)) > _LONGEST_FLOW_LIST or any(
            isinstance(item, dict) or (isinstance(item, str) and " " in item) for item in value
        )
    return isinstance(value, dict) and bool(value)


def block_entry(key: str | int, value: Any, *, indent: int, step: int) -> str:
    """Whole lines for `key`, or for an item if it is a number, each level `step` deeper."""
    margin = " " * indent
    if isinstance(key, str):
        return f"{margin}{inline(key)}:{after_sign(value, indent=indent, step=step)}"
    if needs_lines(value):
        return f"{margin}- {_members(value, indent + 2, step).lstrip(' ')}"
    return f"{margin}-{after_sign(value, indent=indent, step=step)}"


def after_sign(value: Any, *, indent: int, step: int) -> str:
    """What follows the `:` or `-` of an entry at `indent`, to the end of its last line."""
    if needs_lines(value):
        return "\n" + _members(value, indent + step, step)
    if isinstance(value, str) and "\n" in value and (lines := block_scalar(value, indent + step)):
        return f" {lines}"
    # Unquoted, a template would break as soon as someone moved it between brackets.
    return f" {inline(value, in_block=isinstance(value, str) and '${' not in value)}\n"


def block_scalar(text: str, indent: int, *, folded_like: list[str] | None = None) -> str | None:
    """A header and its lines, or None if `text` needs quotes. It may fold where other lines did."""
    body = text.removesuffix("\n")
    is_printable = body.replace("\n", "").replace("\t", "").isprintable()
    if not is_printable or not body[:1].strip() or not body.rpartition("\n")[2].strip():
        return None
    style = "|"
    if folded_like is not None and not re.search(r"\n[ \t]", body):
        style, body = ">", _folded(re.sub(r"\n+", r"\g<0>\n", body), folded_like)
    lines = "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in body.split("\n"))
    return style + ("" if text.endswith("\n") else "-") + "\n" + lines


def inline(value: Any, *, quote: str = "", in_block: bool = False) -> str:
    """`value` on one line. `quote` asks for those quotes around text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return write_json(value)
    if quote == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if not quote and _reads_back_unquoted(value, in_block=in_block):
        return value
    return json.dumps(value, ensure_ascii=not value.replace("\n", "").isprintable())


def inline_json(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{inline_json(key)}: {inline_json(member)}" for key, member in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline_json, value)) + "]"
    return inline(value, quote='"')


def _members(value: Any, indent: int, step: int) -> str:
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return "".join(block_entry(key, member, indent=indent, step=step) for key, member in members)


def _folded(text: str, old_lines: list[str]) -> str:
    """Break `text` at the spaces before and after each of `old_lines` that it still holds."""
    characters, done = list(text), 0
    for line in filter(None, old_lines):
        if (start := text.find(line, done, done + len(line) + _FARTHEST_FOLD)) >= 0:
            done = start + len(line)
            for at in (start - 1, done):
                if at > 0 and re.fullmatch(r"\S \S", text[at - 1 : at + 2]):
                    characters[at] = "\n"
    return "".join(characters)


def _reads_back_unquoted(text: str, *, in_block: bool) -> bool:
    safe = _SAFE_OUTSIDE_BRACKETS if in_block else _SAFE_UNQUOTED
    try:
        return text.isprintable() and bool(safe.fullmatch(text)) and plain_value(text) == text
    except ValueError:
        return False
