"""Gather and show the status of pipelines, whether their runners are up, gone or silent."""

import os
from collections.abc import Iterator, Sequence

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import UNKNOWN, age, counted, number, span, step_name
from pipo_cli.operating.older_versions import any_older, hint_beforehand
from pipo_cli.operating.spending import Spending
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import Target
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, duration_text
from pipo_runner.control.client import NoAnswer, ask_journal, ask_runner
from pipo_runner.control.registry import read_entries
from pipo_runner.home import Home
from pipo_runner.live.budget.report import in_dollars

__all__ = ["show_details", "show_statuses", "status_of", "status_or_fault"]

_COUNTS = {
    "IN/MIN": "in_per_min",
    "PENDING": "pending",
    "DELIVERED": "delivered",
    "DLQ": "dead_lettered",
}


def status_of(home: Home, name: str, spending: Spending) -> Value:
    home.require_pipeline(name)
    try:
        return ask_runner(home, name, "status")
    except NoAnswer:
        status = spending.added_to(ask_journal(home, name, "status", None, environ=os.environ))
    for entry in read_entries(home):
        if entry.pipeline == name and entry.is_alive:
            note = f"process {entry.pid} does not answer"
            status |= {"state": "unreachable", "status": "unreachable", "note": note}
        elif entry.pipeline == name:
            note = f"its runner died; start {entry.file} again"
            status |= {"state": "stale", "status": "stale", "note": note}
    return status


def status_or_fault(home: Home, name: str, spending: Spending) -> Value:
    """One damaged journal must not hide the other pipelines."""
    try:
        return status_of(home, name, spending)
    except PipoError as error:
        return {
            "pipeline": name,
            "state": "unreadable",
            "status": "unreadable",
            "note": error.message,
        }


def show_statuses(invocation: Invocation, statuses: Sequence[Value]) -> None:
    headings = ["PIPELINE", "STATE", "VER", "UPTIME", *_COUNTS, "LAST DELIVERY", ""]
    show_table(invocation, headings, map(_row, statuses), numeric=_COUNTS)


def show_details(target: Target, status: Value) -> None:
    invocation, stats = target.invocation, status["stats"]
    if facts := list(_facts(status)):
        invocation.say()
    for fact in facts:
        invocation.say(fact)
    if stats["latency"]:
        invocation.say()
        headings = ["NODE", "COUNT", "P50", "P95", "MAX"]
        rows = [_latency_row(node, figures) for node, figures in stats["latency"].items()]
        show_table(invocation, headings, rows, numeric=headings[1:])
    if status["version"] > 1:
        _hint_at_current(target, status)


def _row(status: Value) -> list[str]:
    stats = status.get("stats", {})
    return [
        status["pipeline"],
        status["status"],
        f"v{status['version']}" if status.get("version") else UNKNOWN,
        span(stats.get("uptime")),
        *(number(stats.get(key)) for key in _COUNTS.values()),
        age(stats.get("last_delivery_at")),
        "; ".join(_notes(status)),
    ]


def _notes(status: Value) -> Iterator[str]:
    stats = status.get("stats", {})
    if status["note"]:
        yield status["note"]
    elif stats.get("stalled"):
        yield f"stalled at '{step_name(stats['stalled']['node'])}'"
    if status.get("paused_reason"):
        yield f"paused: {status['paused_reason']}"
    yield from (f"{stats[kind]:,} {kind}" for kind in ("blocked", "escalated") if stats.get(kind))
    yield from (f"outage at '{step_name(each['step'])}'" for each in status.get("outages", ()))


def _facts(status: Value) -> Iterator[str]:
    name, stats = status["pipeline"], status["stats"]
    if status["input"]:
        yield f"input: {status['input']}"
    if until := status.get("budget_resumes_at"):
        yield f"paused: budget, until {until} (`pipo resume {name}` goes over the cap)"
    elif status["paused_reason"]:
        yield f"paused: {status['paused_reason']} (`pipo resume {name}` ends the pause)"
    if spent := stats.get("agent_spend_today"):
        yield f"agent spend today: {in_dollars(spent)}"
    if (waited := stats["oldest_pending_age_ms"]) is not None:
        received = stats["oldest_pending_received_at"]
        yield f"oldest pending: {span(waited / 1000)} (received {received})"
    for kind in ("blocked", "escalated"):
        if stats.get(kind):
            yield f"{kind}: {stats[kind]:,} (`pipo packets {name} --state {kind}` lists them)"
    if status["awaiting_ack"]:
        yield f"awaiting an ack: {status['awaiting_ack']:,}"
    if unsent := stats.get("unsent_dead_letters"):
        yield f"dead letters not yet sent on: {unsent:,}"
    for outage in status.get("outages", ()):
        yield (
            f"outage: '{step_name(outage['step'])}' (v{outage['version']}) keeps failing; "
            f"{counted(outage['held'], 'packet')} held back until it works again"
        )


def _latency_row(node: str, figures: Value) -> list[str]:
    times = (figures[key] for key in ("p50_ms", "p95_ms", "max_ms"))
    shown = (UNKNOWN if ms is None else duration_text(ms) for ms in times)
    return [node, number(figures["count"]), *shown]


def _hint_at_current(target: Target, status: Value) -> None:
    name, version, stats = target.name, status["version"], status["stats"]
    for state, which, command in (
        ("blocked", "blocked packets", f"resolve {name} <id> --action retry"),
        ("escalated", "escalated packets", f"resolve {name} <id> --action retry"),
        ("dead_lettered", "dead letters", f"dlq replay {name} --all"),
    ):
        if stats.get(state) and any_older(target.read("packets", state=state, limit=1000), version):
            hint_beforehand(target, which, command, version)
    if status["paused_reason"]:
        versions = target.read("versions")["versions"]
        if any(each["pending"] and each["version"] < version for each in versions):
            hint_beforehand(target, "pending packets", f"resume {name}", version)
