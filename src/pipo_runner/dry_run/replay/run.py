"""The child's work for `verifying.py`: replay a page of packets at a time, and count."""

import os
import time
from collections import Counter
from contextlib import closing

import trio

from pipo_lang.errors import lone_error
from pipo_lang.values import Value
from pipo_runner.dry_run.calling import open_functions
from pipo_runner.dry_run.driver import DryRun, dry_graph
from pipo_runner.dry_run.replay.delivered import Delivered, Past
from pipo_runner.dry_run.replay.judging import judge, make_failures_final
from pipo_runner.dry_run.report import Report
from pipo_runner.flow.graph import Graph
from pipo_runner.history.reading import Reader
from pipo_runner.plan import Plan

__all__ = ["replay"]

_MOST_LISTED = 1_000  # of each outcome


def replay(
    *, journal: str, plan: str, version: int, last: int, env: dict[str, str], zone: str | None
) -> Value:
    graph = dry_graph(Plan.from_json(plan), version=version, env=env)
    make_failures_final(graph)
    environ = {**os.environ, **({"TZ": zone} if zone else {})}
    with closing(Reader(journal)) as reader, lone_error():
        return trio.run(_replay, graph, Past(reader), last, environ)


async def _replay(graph: Graph, past: Past, last: int, environ: dict[str, str]) -> Value:
    counts, listed = Counter[str](), []
    # What functions print could be a payload.
    async with open_functions(graph, environ=environ, log=lambda level, text: None) as call:
        dry_run = DryRun(graph, call)
        for page in past.pages(last):
            for verdict in await _verdicts(dry_run, page):
                counts[verdict["outcome"]] += 1
                if counts[verdict["outcome"]] <= _MOST_LISTED:
                    listed.append(verdict)
    return {
        "replayed": counts.total(),
        **{outcome: counts[outcome] for outcome in ("passed", "filtered", "diverged")},
        "skipped": past.skipped,
        "packets": listed,
    }


async def _verdicts(dry_run: DryRun, page: list[Delivered]) -> list[Value]:
    """Side by side, so that their function calls cross to the host in groups."""
    verdicts: list[Value] = [None] * len(page)

    async def take(index: int, packet: Delivered) -> None:
        unit, report = packet.unit, Report(packet.unit.id)
        if unit.input in dry_run.graph.inputs:
            await dry_run.walk(unit, packet.recording, report, int(time.time() * 1000))
        else:
            report.error = {"step": unit.input, "message": f"no input is named '{unit.input}'"}
        verdicts[index] = judge(packet, report, dry_run.graph)

    async with trio.open_nursery() as nursery:
        for index, packet in enumerate(page):
            nursery.start_soon(take, index, packet)
    return verdicts
