"""What a tap or transform that reaches outside the runner is asked, and what it answers."""

from typing import Protocol

from pipo_lang.values import Value

__all__ = ["Caller"]


class Caller(Protocol):
    """Built from its settings and its capabilities. The runner makes many calls at once."""

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        """Make one attempt and return a transform's new data, or raise `StepError`.

        `settings` is the rendered `with`, and `key` is `<unit id>:<node id>`.
        """
