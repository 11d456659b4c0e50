"""Set one value, so that no other line of the file changes."""

import copy
from typing import Any, AnyStr

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.rewriting import revise
from pipo_lang.errors import PipoError
from pipo_lang.loading import load
from pipo_lang.wording import dotted

__all__ = ["set_value", "with_value"]


def set_value(source: AnyStr, path: KeyPath, value: Any) -> AnyStr:
    """Replace the value at `path`, or add its key, and any missing above it, in key order."""
    definition = load(source).value
    if not isinstance(definition, dict) or not path:
        raise _unreachable(path, "the file holds no keys")
    return revise(source, with_value(definition, path, value), keep_aliases=True)


def with_value(definition: Any, path: KeyPath, value: Any, depth: int = 0) -> Any:
    """A copy of `definition` with `value` at `path`. It shares all that is off that path."""
    if depth == len(path):
        return value
    step, holder = path[depth], {} if definition is None else copy.copy(definition)
    if isinstance(step, int):
        if not isinstance(holder, list) or not 0 <= step < len(holder):
            raise _unreachable(path, "there is no such item")
        holder[step] = with_value(holder[step], path, value, depth + 1)
    elif isinstance(holder, dict):
        holder[step] = with_value(holder.get(step), path, value, depth + 1)
    else:
        raise _unreachable(path, f"{dotted(path[:depth]) or 'the file'} is not a map")
    return holder


def _unreachable(path: KeyPath, reason: str) -> PipoError:
    message = f"cannot set {dotted(path) or 'the whole file'}, as {reason}"
    return PipoError("unsafe_edit", message, hint="write it out as a map, or edit it by hand")
