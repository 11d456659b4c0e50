"""The plain job, from `tail` to a file, and that job with one step, input or output changed."""

import csv
import json
from collections.abc import Callable, Iterable

import attrs

from benchmarks.steps.trial import EMIT, Job, Run

__all__ = ["JOBS", "PLAIN"]


def _step(title: str, settings: object, *, into: str | None = None, **more: object) -> Job:
    """`title` is the node's key and value, as a file has them."""
    kind, _, connector = title.partition(": ")
    node = {kind: connector, "with": settings} if connector else {kind: settings}
    if into:
        node["into"] = into
        more["gives"] = lambda record: record | {into: record}
    return Job(title, node=node, **more)


def _input(via: str, settings: dict, **more: object) -> Job:
    return Job(f"via: {via}", input={"via": via, "with": settings}, **more)


def _output(to: str, settings: dict, arrived: Callable[[Run], Iterable], note: str = "") -> Job:
    return Job(f"to: {to}{note}", output={"to": to, "with": settings}, arrived=arrived)


def _even(record: dict) -> dict | None:
    return None if record["n"] % 2 else record


def _csv_rows(run: Run) -> Iterable[dict]:
    rows = csv.DictReader((run.place.data / "out.csv").read_text().splitlines())
    return ({"n": int(row["n"]), "name": row["name"]} for row in rows)


def _parsed(field: str) -> Callable[[Run], Iterable[dict]]:
    return lambda run: (json.loads(data[field]) for data in run.written())


_POST = {"url": "${env.SITE}/echo"}
_TABLE = {"path": "rows.db", "table": "records", "create": True}
_LOOKUP = {
    "path": "known.db",
    "query": "select n, name from records where n = ?",
    "params": ["${data.n}"],
    "first": True,
}
_MODEL = {
    "base_url": "${env.SITE}/v1",
    "model": "m",
    "schema": "any.json",
    "prompt": "${json(data)}",
}
_CRAWL = {"start": "${env.SITE}/pages/0", "every": "1h", "delay": "0ms", "robots": False}
_COUNT_UP = {"data": {"n": "${data.n}", "name": "${data.name}", "turn": "${(data.turn ?? 0) + 1}"}}
_MAP = _step("transform: map", _COUNT_UP, gives=lambda record: record | {"turn": 1})

PLAIN = Job("The plain job")
JOBS = [
    PLAIN,
    _step("filter", "data.n % 2 == 0", gives=_even),
    _step("route", {"even": "data.n % 2 == 0", "odd": "else"}, read="step.even", gives=_even),
    _MAP,
    attrs.evolve(
        _MAP,
        title="loop, 3 turns of that map",
        node=_MAP.node | {"loop": {"back_to": "step", "until": "data.turn == 3", "max": 3}},
        gives=lambda record: record | {"turn": 3},
    ),
    _step("transform: sqlite", _LOOKUP, into="row", share=0.2, prepare=Run.make_table),
    _step("transform: http", _POST, into="echo", share=0.1),
    _step(
        "transform: exec",
        {"command": "cat", "stdin": "${data}", "result": "json"},
        into="echo",
        share=0.02,
    ),
    _step("agent: openai_api", _MODEL, into="answer", share=0.05),
    _step("tap: log", {}, tapped=Run.logged),
    Job("tap: emit", node=EMIT, tapped=Run.emitted),
    _step("tap: file", {"path": "tap.jsonl"}, tapped=lambda run: run.written("tap.jsonl")),
    _step("tap: sqlite", _TABLE, tapped=Run.rows),
    _step("tap: http", _POST, share=0.1, tapped=lambda run: run.site.posted),
    _step(
        "tap: exec",
        {"command": "tee", "args": ["-a", "tap.jsonl"], "stdin": '{"data":${json(data)}}\n'},
        share=0.02,
        tapped=lambda run: run.written("tap.jsonl"),
    ),
    _input("poll", {"url": "${env.SITE}/records", "every": "1h", "items": "data"}, share=0.5),
    _input(
        "crawl", _CRAWL | {"depth": 100, "max_pages": 100_000}, share=0.03, arrived=_parsed("title")
    ),
    _input("websocket", {"url": "${env.SOCKET}"}, share=0.5),
    _input(
        "watch",
        {"path": "inbox", "read": "content", "backfill": True, "settle": "10ms"},
        share=0.2,
        prepare=Run.make_files,
        arrived=_parsed("content"),
    ),
    _input(
        "events",
        {"types": ["record.seen"]},
        share=0.5,
        prepare=Run.emit_elsewhere,
        arrived=lambda run: (event["detail"] for event in run.written()),
    ),
    _output("stdout", {}, lambda run: (line["data"] for line in run.logged())),
    _output("sqlite", _TABLE, Run.rows),
    _output("file", {"path": "out.csv", "format": "csv"}, _csv_rows, ", as CSV"),
]
