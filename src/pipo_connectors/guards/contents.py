"""Where the author chose a part of the data to send, never fall back to all of it."""

from pipo_connectors.failures import StepError
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.values import Value

__all__ = ["requiring"]


def requiring(key: str, block: dict[str, Value], render: Compiled) -> Compiled:
    """If `key` is written in `block`, it must have a value once rendered."""
    if key not in block:
        return render

    def render_with_key(scope: Scope) -> Value:
        settings = render(scope)
        if key not in settings:
            raise StepError(
                "encode",
                f"with.{key} has no value for this packet",
                hint="reject such packets with a validate rule, or give a fallback with ??",
            )
        return settings

    return render_with_key
