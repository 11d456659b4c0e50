"""One runner's caps: which are in force, which are lifted, and the pause that a day cap brings."""

from collections.abc import Mapping
from typing import Literal

import trio

from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import AgentBudget
from pipo_lang.values import Value, iso_time
from pipo_runner.journal.statements import set_fact
from pipo_runner.live.budget.days import Day, day_at
from pipo_runner.live.budget.dollars import in_dollars
from pipo_runner.live.commits import Ticket
from pipo_runner.live.connecting import Version
from pipo_runner.live.granting.context import Services

__all__ = ["Caps", "Scope"]

Scope = Literal["pipeline", "engine"]

_LOOK_S = 1  # the wall clock may jump, and a new version may raise the cap


class Caps:
    """Get it with `services.shared(Caps)`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._versions: Mapping[int, Version] = {}
        self._timers: trio.Nursery | None = None
        self._until: dict[str, int] = {}  # when each lifted cap is back, and the warning may be

    def take_over(self, versions: Mapping[int, Version], facts: Mapping[str, Value]) -> None:
        self._versions, self._until = versions, facts.get("budget") or {}

    @property
    def budget(self) -> AgentBudget:
        """The newest version's. If that drops it, packets on older ones are still under theirs."""
        newest_first = sorted(self._versions.items(), reverse=True)
        budgets = (version.graph.pipeline.agent_budget for _, version in newest_first)
        return next(filter(None, budgets), AgentBudget())

    def per_day(self, scope: Scope) -> float | None:
        """None if there is no such cap, or it is lifted."""
        setting = self._services.setting
        if setting.now() < self._until.get(scope, 0):
            return None
        return (self.budget if scope == "pipeline" else setting.config.engine.agent_budget).per_day

    def today(self, scope: Scope) -> Day:
        setting = self._services.setting
        reset_at = self.budget.reset_at if scope == "pipeline" else "00:00"
        return day_at(setting.now(), setting.config.engine.timezone, reset_at)

    def pause(self, scope: Scope, day: Day, spent: float, per_day: float, **more: Value) -> str:
        """Gives the reason in words."""
        whose = "the pipeline has" if scope == "pipeline" else "the home's pipelines have"
        message = f"{whose} spent {in_dollars(spent)} of {in_dollars(per_day)} for the day"
        kept = {"cap": scope, "resume_at": day.end, "spent_usd": spent, "message": message}
        times = {"window_start": iso_time(day.start), "resume_at": iso_time(day.end)}
        detail = {**kept, **times, "per_day": per_day, **more}
        if self._services.steering.pause("budget", detail=detail, budget=kept):
            assert self._timers
            self._timers.start_soon(self._end_when_due, kept)
        return message

    def warn_if_due(self, day: Day, spent: float) -> None:
        per_day, share = self.budget.per_day, self.budget.warn_at
        if per_day is None or not share or day.start < self._until.get("warning", 0):
            return
        if spent >= round(per_day * int(share[:-1]) / 100, 9):
            self._until["warning"] = day.end
            detail = {"spent_usd": spent, "per_day": per_day, "warn_at": share}
            times = {"window_start": iso_time(day.start), "resets_at": iso_time(day.end)}
            fact = set_fact("budget", self._until)
            self._services.commits.add_event("budget.warning", detail | times, fact)
            used = f"{in_dollars(spent)} of the day's {in_dollars(per_day)}"
            self._services.log.warn(f"agent nodes have spent {used}")

    def require_consent(self, *, over_budget: bool) -> None:
        pause = self._services.steering.budget_pause
        if pause and not over_budget and not self._why_it_is_over(pause):
            raise PipoError(
                "over_budget",
                f"{pause['message']}, which ends at {iso_time(pause['resume_at'])}",
                hint="wait until then, or lift that cap for the day with over_budget",
            )

    def resume(self, *, over_budget: bool) -> Ticket | None:
        """End any pause. One for a cap that is still reached needs consent, and lifts that cap."""
        steering = self._services.steering
        steering.require_running()
        self.require_consent(over_budget=over_budget)
        if not (pause := steering.budget_pause):
            return steering.resume()
        if reason := self._why_it_is_over(pause):
            return steering.resume({"reason": reason})
        scope, until = pause["cap"], pause["resume_at"]
        self._until[scope] = until
        self._services.commits.add_statements(set_fact("budget", self._until))
        lifted = "budget_override" if scope == "pipeline" else "engine_budget_override"
        return steering.resume({lifted: True, "until": iso_time(until)})

    def keep_time_in(self, nursery: trio.Nursery) -> None:
        """Where the timers of pauses run, beginning with that of a pause from the last run."""
        self._timers = nursery
        if pause := self._services.steering.budget_pause:
            nursery.start_soon(self._end_when_due, pause)

    async def _end_when_due(self, pause: Value) -> None:
        steering = self._services.steering
        while steering.budget_pause is pause and not steering.ending:
            if self._why_it_is_over(pause):
                self.resume(over_budget=False)
            await trio.sleep(_LOOK_S)

    def _why_it_is_over(self, pause: Value) -> str | None:
        if self._services.setting.now() >= pause["resume_at"]:
            return "budget_window"
        per_day = self.per_day(pause["cap"])
        return "budget_raised" if per_day is None or per_day > pause["spent_usd"] else None
