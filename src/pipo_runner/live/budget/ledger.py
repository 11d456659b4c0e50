"""What journals hold on spending: dollars by the minute, and tokens by pending packet.

Every read blocks, opens its journal afresh, and raises `PipoError` if that cannot be read.
"""

import functools
from importlib import resources
from typing import Any, NamedTuple

from pipo_runner.home import Home
from pipo_runner.journal.opening import named_queries
from pipo_runner.journal.peeking import peek
from pipo_runner.journal.statements import Statement
from pipo_runner.live.budget.days import Day

__all__ = ["Spender", "at_rest", "dollars_by_pipeline", "dollars_in", "entry", "spender"]


class Spender(NamedTuple):
    number: int
    place: int  # which a packet shares with its copies, and a replay or rerun renews
    tokens: int  # used at that place


def entry(place: int, tokens: int, usd: float, now: int) -> list[Statement]:
    values = {"place": place, "tokens": tokens, "usd": usd, "minute": now // 60_000}
    names = ("forget_old_dollars", "forget_settled_tokens", "add_dollars", "add_tokens")
    return [(_queries()[name], values) for name in names]


def spender(journal: str, unit_id: str) -> Spender:
    return Spender(*_ask(journal, "unit", id=unit_id))


def dollars_in(journal: str, day: Day) -> float:
    return float(next(iter(_ask(journal, "dollars", **day._asdict())), 0))


def dollars_by_pipeline(home: Home, day: Day) -> dict[str, float]:
    return {name: dollars_in(home.journal_of(name), day) for name in home.pipeline_names()}


def at_rest(journal: str) -> tuple[str | None, int | None]:
    """The latest version's `reset_at`, and when a pause for the budget ends."""
    reset_at, resume_at = _ask(journal, "at_rest") or (None, None)
    return reset_at, resume_at


def _ask(journal: str, query: str, **parameters: object) -> tuple[Any, ...]:
    """Nothing, from a journal that its first runner is only now making."""
    hint = "restore that journal, or move its folder out of the home"
    with peek(journal, _queries(), code="unavailable", what="the spending in", hint=hint) as ask:
        return tuple(ask(query, **parameters)) if ask else ()


@functools.cache
def _queries() -> dict[str, str]:
    return named_queries(resources.files(__package__) / "queries.sql")
