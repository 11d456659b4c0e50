"""How a step reaches the pipelines of its own home that it may send to."""

from typing import Literal, Protocol

from pipo_lang.values import Value

__all__ = ["Peers"]


class Peers(Protocol):
    async def ask(self, pipeline: str, op: Literal["deliver", "outcomes"], args: Value) -> Value:
        """Give the result, or raise `StepError`. A `deliver` goes in this pipeline's own name."""
