"""One agent node's `Spend`: ask the caps before a call, and journal its usage afterwards.

Nothing is reserved, so calls that are under way when a cap is reached still finish and count.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import attrs

from pipo_connectors.capabilities.spend import DAY_CAP, PACKET_CAP, OverBudget, Usage
from pipo_connectors.failures import StepError
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.journal.store import JournalUnavailable
from pipo_runner.live.budget import ledger
from pipo_runner.live.budget.caps import Caps
from pipo_runner.live.budget.prices import Prices
from pipo_runner.live.granting.context import Services

__all__ = ["NodeSpend"]

Result = TypeVar("Result")


@attrs.frozen(kw_only=True)
class NodeSpend:
    _services: Services
    _caps: Caps
    _prices: Prices
    _journal: str
    _node: str
    _provider: str

    async def open_tab(self, model: str | None, key: str, meta: Value) -> "_Tab":
        self._prices.require(model)
        try:
            await self._services.commits.flush()
        except JournalUnavailable as error:  # then nothing is spent that could not be counted
            raise StepError("disk_full", error.message, hint=error.hint) from None
        await self._require_dollars()
        unit_id = key.rpartition(":")[0]
        spender = await self._read(ledger.spender, self._journal, unit_id)
        cap = self._caps.budget.per_packet
        if cap is not None and spender.tokens >= cap:
            raise _out_of_tokens(spender.tokens, cap)
        return _Tab(self, unit_id, spender, model, meta["attempt"], cap and cap - spender.tokens)

    async def _require_dollars(self) -> None:
        caps, hint = self._caps, "wait for the next day, or raise the cap"
        if (per_day := caps.per_day("pipeline")) is not None:
            day = caps.today("pipeline")
            spent = await self._read(ledger.dollars_in, self._journal, day)
            if spent >= per_day and caps.per_day("pipeline") is not None:  # or lifted meanwhile
                raise OverBudget(DAY_CAP, caps.pause("pipeline", day, spent, per_day), hint=hint)
        if (per_day := caps.per_day("engine")) is not None:
            day, home = caps.today("engine"), self._services.setting.home
            by_name = await self._read(ledger.dollars_by_pipeline, home, day)
            spent = round(sum(by_name.values()), 9)
            if spent >= per_day and caps.per_day("engine") is not None:
                own = sum(usd for n, usd in by_name.items() if home.journal_of(n) == self._journal)
                why = caps.pause("engine", day, spent, per_day, pipeline_spent_usd=own)
                raise OverBudget(DAY_CAP, why, hint=hint)

    async def _charge(self, tab: "_Tab", usage: Usage, model: str | None) -> None:
        services, spender, caps = self._services, tab.spender, self._caps
        cost, tokens = self._prices.cost(model, usage), usage.input_tokens + usage.output_tokens
        detail = {
            "node": self._node,
            "provider": self._provider,
            "model": model and services.masker.mask(model),
            **attrs.asdict(usage),
            "cost_usd": round(cost, 9),
            "attempt": tab.attempt,
        }
        entry = ledger.entry(spender.place, tokens, cost, services.setting.now())
        commit = services.commits.add_event(
            "agent.usage", detail, *entry, unit=spender.number, node=self._node
        )
        await commit.done.wait()  # one that fails is tried again, and holds up every other call
        used = spender.tokens + tokens
        with suppress(StepError):  # an answer that is paid for is not thrown away over a read
            if caps.budget.warn_at:
                day = caps.today("pipeline")
                caps.warn_if_due(day, await self._read(ledger.dollars_in, self._journal, day))
            if caps.budget.per_packet:  # other copies may have used some meanwhile
                latest = await self._read(ledger.spender, self._journal, tab.unit_id)
                used = max(used, latest.tokens)
        if (cap := caps.budget.per_packet) and used > cap:
            raise _out_of_tokens(used, cap)

    async def _read(self, job: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return await self._services.clock.in_thread(job, *arguments)
        except PipoError as error:
            raise StepError("io", error.message, hint=error.hint) from None


@attrs.frozen
class _Tab:
    _spend: NodeSpend
    unit_id: str
    spender: ledger.Spender
    model: str | None
    attempt: int
    tokens_left: int | None

    async def add(self, usage: Usage, *, model: str | None = None) -> None:
        await self._spend._charge(self, usage, self.model or model or None)


def _out_of_tokens(used: int, cap: int) -> OverBudget:
    return OverBudget(
        PACKET_CAP,
        f"the packet has used {used:,} tokens, and may use {cap:,}",
        hint="raise agent_budget.per_packet or shorten the prompt; a replay counts from 0",
    )
