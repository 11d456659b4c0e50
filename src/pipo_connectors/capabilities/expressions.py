"""For a connector that evaluates some of its settings itself: those marked `Evaluated`."""

from collections.abc import Callable

import attrs

from pipo_lang.expressions.closures import Scope
from pipo_lang.expressions.syntax import Parse

__all__ = ["Expressions"]


@attrs.frozen
class Expressions:
    parse: Parse  # looks up the file's own expressions
    scope: Callable[..., Scope]  # the given variables, with `env`, `secrets` and the time
