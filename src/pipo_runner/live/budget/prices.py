"""What a model's tokens cost."""

from collections.abc import Mapping

from pipo_connectors.capabilities.spend import Usage
from pipo_connectors.failures import StepError
from pipo_lang.wording import quoted
from pipo_runner.config import Price

__all__ = ["Prices"]

_BUILT_IN = {
    "claude_api": {
        "opus": Price(input=5, output=25),
        "sonnet": Price(input=3, output=15),
        "haiku": Price(input=1, output=5),
    }
}


class Prices:
    def __init__(self, provider: str, own: Mapping[str, Price], *, are_required: bool) -> None:
        self._provider = provider
        self._table = {**_BUILT_IN.get(provider, {}), **own}
        self._are_required = are_required

    def require(self, model: str | None) -> None:
        """A paid call that had no price would slip past every cap."""
        if self._are_required and not self._of(model):
            raise StepError(
                "encode",
                f"the model {quoted(model or '')} has no price",
                hint=f"in the home's config.yaml, give agents.{self._provider}.pricing.<model> "
                "its {input, output} in USD for a million tokens",
            )

    def cost(self, model: str | None, usage: Usage) -> float:
        price = self._of(model)
        if usage.cost_usd or not price:
            return usage.cost_usd or 0
        return (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6

    def _of(self, model: str | None) -> Price | None:
        parts = [part for part in self._table if part in (model or "")]
        return self._table[max(parts, key=len)] if parts else None
