"""Throughput, backlog and latency over time, from a runner and from its journal."""

from contextlib import closing

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.history.series import RANGES, series_from
from pipo_runner.history.view import History
from pipo_runner.live.sampler import Sampler
from pipo_runner.operations.arguments import Series
from tests.support.virtual import EPOCH_MS, PUSH, Endpoint, running, to_http

HOUR = 3600


def define(workspace):
    workspace.define(input=PUSH, output=to_http())


def saved(workspace, range, *, after_s=0):
    now = EPOCH_MS + round((trio.current_time() + after_s) * 1000)
    with closing(History(str(workspace.journal), mask=str)) as history:
        return history.series(Series(range=range), now)


def totals(series):
    return [sum(series[key]) for key in ("accepted", "delivered", "dead_lettered")]


def samples_in(workspace):
    return workspace.query("select * from samples", db=workspace.journal)


async def test_every_range_counts_each_packet_at_once_and_after_a_restart(
    workspace, autojump_clock
):
    define(workspace)
    endpoint = Endpoint(lambda seen: 200 if seen.data else 400, takes=0.4)
    for run in (1, 2):
        async with running(workspace, endpoint) as live:
            await live.offer([1, 2, 0])
            await trio.sleep(1)
            for range, span in RANGES.items():
                series = await live.do("series", range=range)
                assert totals(series) == [3 * run, 2 * run, run]
                assert len(series["backlog"]) == len(series["p95_ms"]) == span.points
                assert (max(series["backlog"]), series["pending"]) == (3, 0)
                assert series["p50_ms"][-1] == pytest.approx(400, rel=0.1)
    assert totals(saved(workspace, "7d")) == [6, 4, 2]
    assert totals(saved(workspace, "1h", after_s=HOUR + 30)) == [0, 0, 0]


async def test_quiet_time_carries_the_backlog_on_and_writes_nothing(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        await live.do("pause")
        await live.offer([1, 2])
        await trio.sleep(10)
        log = workspace.journal.with_name("journal.db-wal")
        written = log.stat().st_mtime_ns
        await trio.sleep(1000)
        series = await live.do("series", range="15m")
        assert log.stat().st_mtime_ns == written
        assert (set(series["backlog"]), set(series["p50_ms"])) == ({2}, {None})
        assert totals(series) == [0, 0, 0]

        await live.do("resume")
        await trio.sleep(10)
        series = await live.do("series", range="15m")
    assert series["backlog"][-4:] == [2, 2, 0, 0]
    assert series["p95_ms"][-3] == pytest.approx(1_010_000, rel=0.03)


async def test_a_replay_is_delivered_but_has_no_latency(workspace, autojump_clock):
    define(workspace)
    async with running(workspace, Endpoint(lambda seen: 200 if seen.at > 30 else 400)) as live:
        await live.push(1)
        await trio.sleep(60)
        await live.do("replay", all=True)
        await trio.sleep(1)
        series = await live.do("series")
    assert (totals(series), set(series["p95_ms"])) == ([1, 1, 1], {None})


async def test_the_journal_keeps_no_more_samples_than_the_charts_show(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        for _ in range(40):
            await live.push(1)
            await trio.sleep(100)
    finest = [each for each in samples_in(workspace) if each["step"] == RANGES["15m"].step]
    assert len(finest) <= 11
    assert totals(saved(workspace, "24h")) == [40, 40, 0]


async def test_an_unknown_range_is_refused_with_the_known_ones(workspace, autojump_clock):
    define(workspace)
    async with running(workspace) as live:
        with pytest.raises(PipoError) as refusal:
            await live.do("series", range="2y")
    assert "15m" in refusal.value.message + refusal.value.hint


def test_percentiles_are_of_all_deliveries_in_a_step_across_runs():
    sampler = Sampler(None)
    for second, (ms, count) in enumerate([(10, 94), (5000, 6), (-3, 1)]):
        now = EPOCH_MS + second * 60_000
        sampler.latencies_at(now)[ms] += count
        sampler.add(now, count, count, 0, 0)
        samples = sampler.take_unsaved()
        sampler = Sampler(sampler.standing())
    series = series_from(samples, RANGES["7d"], now)
    assert (series["delivered"][-1], series["p50_ms"][-1]) == (101, 10)
    assert series["p95_ms"][-1] == pytest.approx(5000, rel=0.03)
