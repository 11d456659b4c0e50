"""Number the placeholders in an author's query, and write its parameters as text."""

import functools
import itertools
import re

from pipo_lang.values import Value, as_text

__all__ = ["as_parameter", "numbered"]

_TOKEN = re.compile(
    r"""(?sx) \b[eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | /\*.*?\*/ | --[^\n]*
    | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | \w[\w$]* | \$\d+ | \?"""
)
_TAKE_JSON = frozenset({25, 114, 1043, 3802})  # text, json, varchar, jsonb


@functools.lru_cache(maxsize=64)
def numbered(sql: str, *, has_params: bool) -> str:
    """Fit to be a subquery. Beside $1, or with no parameters, ? is PostgreSQL's own operator."""
    has_numbers = any(re.match(r"\$\d", token[0]) for token in _TOKEN.finditer(sql))
    numbers = itertools.count(1)

    def rewritten(token: re.Match[str]) -> str:
        if token[0] == "?" and has_params and not has_numbers:
            return f" ${next(numbers)} "
        return "" if token[0].startswith("--") else token[0]

    return _TOKEN.sub(rewritten, sql).rstrip("; \t\r\n")


def as_parameter(value: Value, oid: int | None) -> str | None:
    """A list is JSON or an array, as the query has it."""
    if value is None:
        return None
    return _array(value) if type(value) is list and oid not in _TAKE_JSON else as_text(value)


def _array(value: Value) -> str:
    if type(value) is list:
        return "{" + ",".join(map(_array, value)) + "}"
    return "NULL" if value is None else '"' + re.sub(r'["\\]', r"\\\g<0>", as_text(value)) + '"'
