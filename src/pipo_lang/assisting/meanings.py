"""A name that may stand somewhere, and what it means: completion lists these, hover shows one."""

from collections.abc import Iterable
from typing import Literal

import attrs

__all__ = ["Kind", "Meaning", "named"]

Kind = Literal["key", "value", "connector", "step", "function", "helper", "variable", "field"]


@attrs.frozen
class Meaning:
    name: str
    kind: Kind
    detail: str = ""  # a type or a signature
    description: str = ""  # Markdown


def named(name: str, meanings: Iterable[Meaning]) -> Meaning | None:
    return next((meaning for meaning in meanings if meaning.name == name), None)
