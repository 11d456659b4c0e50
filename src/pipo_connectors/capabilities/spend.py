"""Leave to call a model, within the budgets, and the account of what each call used."""

from typing import Literal, Protocol

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["DAY_CAP", "PACKET_CAP", "Account", "OverBudget", "Spend", "Tab", "Usage"]

DAY_CAP: Literal["budget.day"] = "budget.day"
PACKET_CAP: Literal["budget.packet"] = "budget.packet"


class OverBudget(PipoError):
    """Its code is one of the two caps. No error policy has a say in what follows."""


@attrs.frozen
class Usage:
    input_tokens: int = 0  # the cached ones too
    output_tokens: int = 0
    cost_usd: float | None = None  # if the provider says

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
        )


@attrs.frozen
class Account:
    """Where the home has an API's calls go, and the key for that place alone."""

    base_url: str
    key: str | None = attrs.field(repr=False)


class Tab(Protocol):
    """For one call."""

    @property
    def tokens_left(self) -> int | None:
        """Of the packet's cap, if it has one. At least 1."""

    async def add(self, usage: Usage, *, model: str | None = None) -> None:
        """Journal it. Raises `OverBudget` if the packet is now beyond its cap.

        `model` is the one that answered, where the node names none.
        """


class Spend(Protocol):
    async def open_tab(self, model: str | None, key: str, meta: Value) -> Tab:
        """`key` and `meta` are the call's. Raises `OverBudget` or `StepError` to forbid it."""
