import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing

import msgspec
import pytest
import trio

from pipo_engine.operations.table import OPERATIONS
from pipo_engine.views import journals
from pipo_lang.errors import PipoError
from pipo_runner.supervised.wishes import Wish
from tests.support.paid_agent import with_paid_agent
from tests.support.workspace import http

FAILING = {"transform": "map", "with": {"data": {"at": "${iso(data.at)}"}}}


async def read(engine, op, **args):
    """Each answer must have its declared shape, and no more."""
    answer = await engine.perform(op, args)
    assert msgspec.convert(answer, OPERATIONS[op].result) == answer
    return answer


async def start(engine, file, **options):
    return await engine.perform("start_file", {"file": file, **options})


async def tell(engine, name, op, **args):
    await engine.perform("ask", {"name": name, "op": op, "args": args})


async def by_name(engine):
    return {each["name"]: each for each in (await read(engine, "statuses"))["pipelines"]}


async def once(engine, name, condition):
    with trio.fail_after(20):
        while not condition(item := await read(engine, "pipeline", name=name)):  # noqa: ASYNC110
            await trio.sleep(0.01)
    return item


async def test_a_pipeline_shows_the_same_figures_running_and_stopped(site):
    receiver = site.write("sink", input={"via": "pipeline", "with": {"from": ["test"]}})
    site.define(
        input=http() | {"validate": ["data != 1"]},
        nodes={"stamp": FAILING},
        output={"to": "pipeline", "with": {"pipeline": "sink"}},
        lifetime={"ttl": "2h"},
    )
    async with site.engine() as (engine, client):
        await start(engine, receiver)
        await start(engine, str(site.file), ttl="1h")
        for data in (1, {}, {"at": 0}):
            await client.post("/in/test", json=data)
        await once(engine, "test", lambda item: item["stats"]["delivered"])
        await tell(engine, "test", "pause", reason="lunch")
        await tell(engine, "test", "push", data={"at": 0})

        sink, running = (await read(engine, "pipelines"))["pipelines"]
        assert sink["chain"] == {"feeds": [], "fed_by": ["test"]}
        assert sink["lifetime"] == {"ttl": None, "ends_at": None, "remaining_ms": None}
        assert running["chain"] == {"feeds": ["sink"], "fed_by": []}
        assert (running["status"], running["lifetime"]["ttl"]) == ("paused", "1h")
        assert 3_400_000 < running["lifetime"]["remaining_ms"] <= 3_600_000
        assert running["resources"]["rss"] > 1 << 20
        figures = {"in_flight": 1, "pending": 1, "delivered": 1, "dead_lettered": 1, "rejected": 1}
        figures |= {"total": 4, "throughput_per_min": 3}
        assert running["stats"].items() >= figures.items()

        await engine.perform("stop", {"name": "test"})
        (stopped,) = (await read(engine, "statuses", name="test"))["pipelines"]
        assert stopped["stats"].items() >= figures.items()
        assert (stopped["runner"], stopped["resources"], stopped["fault"]) == (None, None, None)
        assert stopped["lifetime"] == {"ttl": "2h", "ends_at": None, "remaining_ms": None}
        assert (stopped["journal"]["status"], stopped["journal"]["paused_reason"]) == (
            "stopped",
            "lunch",
        )
        assert (await read(engine, "graph", name="test"))["source"] == "journal"
        assert await read(engine, "activity", name="test") == {"events": []}
        tail = await read(engine, "logs", name="test", tail=1)
        assert tail["lines"] == site.log_of().splitlines()[-1:]
        more = await read(engine, "logs", name="test", after=tail["next"], file=tail["file"])
        assert more == tail | {"lines": []}


async def test_what_is_kept_of_a_journal_never_goes_stale(site, monkeypatch):
    opened = []
    history = journals.History
    monkeypatch.setattr(journals, "History", lambda *a, **k: opened.append(a) or history(*a, **k))

    async def from_memory():
        with trio.fail_after(20):
            while True:
                opened.clear()
                item = await read(engine, "pipeline", name="test")
                if not opened:
                    return item

    site.define(secrets={"key": "file:key"})
    (site.folder / "key").write_text("hunter2-hunter2")
    async with site.engine() as (engine, _):
        await start(engine, str(site.file))
        assert (await from_memory())["chain"]["feeds"] == []
        definition = json.loads(site.file.read_text())
        definition["dead_letter"] = {"to": "pipeline", "with": {"pipeline": "bin"}}
        await tell(engine, "test", "apply", source=json.dumps(definition))
        await once(engine, "test", lambda item: item["chain"]["feeds"] == ["bin"])

        await tell(engine, "test", "pause", reason="not hunter2-hunter2")
        await tell(engine, "test", "push", data={})
        await engine.perform("stop", {"name": "test"})
        first = await from_memory()
        assert first["journal"]["paused_reason"] == "not ***"
        age = first["stats"]["oldest_pending_age_ms"]
        await once(engine, "test", lambda item: item["stats"]["oldest_pending_age_ms"] > age)

        site.query("delete from facts where name = 'paused'", db=site.journal)
        assert (await read(engine, "pipeline", name="test"))["journal"]["paused_reason"] is None
        shutil.rmtree(site.journal.parent)
        assert await by_name(engine) == {}


async def test_no_stuck_runner_or_bad_journal_hides_the_others(site):
    async with site.engine() as (engine, _):
        for name in ("damaged", "fine", "locked", "stuck"):
            await start(engine, site.write(name))
        for name in ("damaged", "locked"):
            await engine.perform("stop", {"name": name})
        await trio.Path(site.at.journal_of("damaged")).write_bytes(b"not a database" * 99)
        pid = site.pid_of("stuck")
        with closing(sqlite3.connect(site.at.journal_of("locked"))) as other:
            other.executescript("pragma locking_mode = exclusive; begin exclusive")
            os.kill(pid, signal.SIGSTOP)
            try:
                items = await by_name(engine)
                assert (await read(engine, "graph", name="stuck"))["version"] == 1
            finally:
                os.kill(pid, signal.SIGCONT)
        assert items["fine"]["runner"]["status"] == "active"
        assert "is damaged" in items["damaged"]["fault"]["message"]
        assert "in time" in items["locked"]["fault"]["message"]
        assert items["damaged"]["stats"] is items["locked"]["stats"] is None
        stuck = items["stuck"]
        assert (stuck["runner"], stuck["journal"]["status"]) == (None, "unreachable")
        assert stuck["journal"]["note"] == f"process {pid} does not answer"

        items = await by_name(engine)
        assert (items["stuck"]["status"], items["locked"]["fault"]) == ("active", None)


async def test_a_jam_shows_in_the_list(site):
    patient = {"retry": 1, "delay": "1h", "max_delay": "1h"}
    stuck = {"transform": "exec", "with": {"command": "false"}, "on_error": patient}
    site.define(nodes={"stuck": stuck}, delivered={"stall": {"after": "1ms"}})
    async with site.engine() as (engine, _):
        await start(engine, str(site.file))
        await tell(engine, "test", "push", data={})
        await once(engine, "test", lambda item: item["status"] == "jammed")
        (jammed,) = (await read(engine, "pipelines"))["pipelines"]
        assert (jammed["status"], "stuck" in jammed["note"]) == ("jammed", True)
        await tell(engine, "test", "pause", reason="lunch")
        (paused,) = (await read(engine, "pipelines"))["pipelines"]
        assert (paused["status"], paused["paused_reason"]) == ("paused", "lunch")
        assert paused["note"] is None


async def test_sparklines_follow_each_journal_and_leave_out_a_damaged_one(site):
    site.define(nodes={"stamp": FAILING})
    (site.home / "pipelines" / "torn").mkdir(parents=True)
    (site.home / "pipelines" / "torn" / "journal.db").write_text("not a journal" * 99)
    async with site.engine() as (engine, _):
        for run in (1, 2):
            await start(engine, str(site.file))
            for data in ({}, {"at": 0}):
                await tell(engine, "test", "push", data=data)
            await engine.perform("stop", {"name": "test"})
            lines = (await read(engine, "sparklines"))["pipelines"]
            assert [*lines] == ["test"]
            assert [*map(sum, lines["test"].values())] == [2 * run, run]


async def test_the_budget_follows_the_spending_and_the_config(site):
    site.define(nodes={"label": with_paid_agent(site)}, agent_budget={"per_day": 9})
    async with site.engine() as (engine, _):
        await start(engine, str(site.file))
        await start(engine, site.write("thrifty"))
        assert (await read(engine, "agent_budget"))["pipelines"] == {}
        await tell(engine, "test", "push", data={})
        item = await once(engine, "test", lambda item: item["stats"]["delivered"])
        assert item["runner"]["stats"]["agent_spend_today"] == 1.25
        budget = (await read(engine, "statuses", name="thrifty"))["agent_budget"]
        assert (budget["pipelines"], budget["per_day"]) == ({"test": 1.25}, None)

        await engine.perform("stop", {"name": "test"})
        site.configure(agent_budget={"per_day": 5}, timezone="Asia/Kolkata")
        budget = await read(engine, "agent_budget")
        assert (budget["spent_usd"], budget["per_day"]) == (1.25, 5)
        assert budget["resets_at"].endswith("T18:30:00.000Z")
        (site.home / "config.yaml").write_text("engine: [")
        assert await read(engine, "agent_budget") == budget
        assert (await by_name(engine))["test"]["journal"]["stats"]["agent_spend_today"] == 1.25


async def test_a_failed_first_start_is_listed_and_an_unknown_name_is_refused(site):
    site.define(secrets={"key": "file:missing"})
    async with site.engine() as (engine, _):
        with pytest.raises(PipoError) as failure:
            await start(engine, str(site.file))
        item = (await by_name(engine))["test"]
        assert (item["state"], item["stats"]) == ("failed", None)
        assert item["fault"]["message"] == failure.value.message
        assert await read(engine, "activity", name="test") == {"events": []}
        (await engine.supervisor.one("test")).wish = Wish(file=str(site.file))
        graph = await read(engine, "graph", name="test")
        assert (graph["source"], graph["version"], len(graph["nodes"])) == ("file", None, 2)
        for op in ("pipeline", "statuses", "graph", "logs", "activity"):
            for name in ("other", "../engine", "engine"):
                with pytest.raises(PipoError) as refusal:
                    await engine.perform(op, {"name": name})
                assert refusal.value.code == "not_found"
