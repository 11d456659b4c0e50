"""Read stored JSON without the secrets that it refers to."""

import re

from pipo_lang.values import JsonError, Value, read_stored_json
from pipo_runner.secrets.masking import hide_references

__all__ = ["AS_JSON", "parsed", "parsed_source"]

AS_JSON = "\x02"  # before a source that is stored as JSON, since it refers to a secret

_STRING_OR_BARE = re.compile(r'"(?:[^"\\]|\\.)*+"|[^"\[\]{},:]+')
_CUT_ESCAPE = re.compile(r"(\\\\)|\\(?:u[0-9a-fA-F]{0,3})?(?=\*\*\*)")


def parsed(stored: str | None) -> Value:
    """With `***` for each secret reference."""
    if stored is None:
        return None
    text = hide_references(stored)
    try:
        return read_stored_json(text)
    except JsonError:
        return read_stored_json(_STRING_OR_BARE.sub(_mended, text))


def parsed_source(stored: str) -> str:
    return str(parsed(stored[1:])) if stored.startswith(AS_JSON) else stored


def _mended(token: re.Match[str]) -> str:
    """A reference replaces text wherever it stands: in a number too, or in half an escape."""
    if token[0].startswith('"'):
        return _CUT_ESCAPE.sub(r"\1", token[0])
    return f'"{token[0]}"' if "***" in token[0] else token[0]
