"""The spending as a status shows it, with or without a runner. Everything here blocks."""

from collections.abc import Mapping
from contextlib import suppress

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, iso_time
from pipo_runner.config import Config
from pipo_runner.home import Home
from pipo_runner.live.budget import ledger
from pipo_runner.live.budget.days import Day, day_at
from pipo_runner.live.budget.dollars import in_dollars

__all__ = ["home_spending", "in_dollars", "spending_of", "with_spending"]


def with_spending(status: Value, home: Home, config: Config, now: int) -> Value:
    journal = home.journal_of(status["pipeline"])
    reset_at, resume_at = ledger.at_rest(journal)
    day = day_at(now, config.engine.timezone, reset_at or "00:00")
    return status | {
        "stats": status["stats"] | {"agent_spend_today": ledger.dollars_in(journal, day)},
        "budget_resumes_at": resume_at and iso_time(resume_at),
    }


def home_spending(home: Home, config: Config, now: int) -> dict[str, Value]:
    """It leaves out a journal that cannot be read, which its own status explains."""
    day, pipelines = day_at(now, config.engine.timezone), {}
    for name in home.pipeline_names():
        with suppress(PipoError):
            pipelines[name] = ledger.dollars_in(home.journal_of(name), day)
    return spending_of(pipelines, config, day)


def spending_of(dollars: Mapping[str, float], config: Config, day: Day) -> dict[str, Value]:
    """The home's, from each pipeline's in that day."""
    pipelines = {name: spent for name, spent in dollars.items() if spent}
    return {
        "per_day": config.engine.agent_budget.per_day,
        "spent_usd": round(sum(pipelines.values()), 9),
        "window_start": iso_time(day.start),
        "resets_at": iso_time(day.end),
        "timezone": config.engine.timezone,
        "pipelines": pipelines,
    }
