"""Refuse a document that is small, but has one long text copied into each of its many parts."""

from pipo_connectors.formats.errors import FormatError

__all__ = ["refuse_repeats"]

_MOST_CHARACTERS = 32 << 20


def refuse_repeats(what: str, characters: int, *, times: int) -> None:
    if characters * times > _MOST_CHARACTERS:
        raise FormatError(
            f"{what} would repeat {characters:,} characters {times:,} times",
            hint="leave that address out, or poll it with parse: text",
        )
