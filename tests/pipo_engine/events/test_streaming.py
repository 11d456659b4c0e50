import json
import os
import shutil
import signal
from contextlib import asynccontextmanager

import pytest
import trio

from pipo_engine.access.guard import Guard
from pipo_engine.events import follower, ring, stream
from pipo_engine.events.hub import Hub
from pipo_lang.errors import PipoError
from tests.support.workspace import to_file


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    for module in ("feeds", "hub"):
        monkeypatch.setattr(f"pipo_engine.events.{module}.TICK_S", 0.02)


@asynccontextmanager
async def running(site, *names, **definition):
    """An engine with these pipelines, and a client that has its key."""
    with trio.fail_after(60):
        async with site.engine() as (engine, client):
            client.headers["authorization"] = f"Bearer {engine.part(Guard).key()}"
            for name in names:
                await start(site, engine, name, **definition)
            yield engine, client


async def start(site, engine, name, **definition):
    file = site.write(name, output=to_file(f"{name}.txt"), **definition)
    await engine.perform("start_file", {"file": file})


async def push(engine, name, data=1):
    return (await engine.supervisor.ask(name, "push", {"data": data})).result["packet_id"]


async def journal_ids(engine, name):
    page = (await engine.supervisor.ask(name, "events", {"limit": 1000})).result
    return [f"{name}:{each['seq']}" for each in page["events"]]


class Listener:
    """Keeps what a browser's EventSource would."""

    def __init__(self, response):
        self.lines = response.aiter_lines()
        self.last_id = None
        self.heard = {"message": [], "gap": [], "state": [], "ping": []}

    @property
    def ids(self):
        return [each["id"] for each in self.heard["message"]]

    async def next_block(self):
        fields = {}
        while line := await anext(self.lines):
            key, _, value = line.partition(": ")
            fields[key] = value
        self.last_id = fields.get("id", self.last_id)
        if "data" in fields:
            self.heard[fields.get("event", "message")].append(json.loads(fields["data"]))
        self.heard["ping"] += [1] * (fields.get("") == "ping")
        return fields

    async def until(self, kind="message", /, **wanted):
        while not any(wanted.items() <= each.items() for each in self.heard[kind]):
            await self.next_block()

    async def until_delivered(self, packet_id):
        await self.until(packet_id=packet_id, type="packet.delivered")

    async def until_the_end(self):
        async for _ in self.lines:
            pass


@asynccontextmanager
async def listening(client, last_id=None, **params):
    headers = {"last-event-id": last_id} if last_id else {}
    async with client.stream("GET", "/events", params=params, headers=headers) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        listener = Listener(response)
        assert (await listener.next_block())["retry"] == "1000"
        yield listener
        await listener.lines.aclose()


async def test_one_pipeline_is_replayed_then_followed_to_its_last_event(site, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-hunter2")
    noted = {"note": {"tap": "log", "with": {"message": "got ${data}"}}}
    async with running(site, "a", secrets={"key": "env:KEY"}, nodes=noted) as (engine, client):
        await push(engine, "a")
        async with listening(client, "a:1", pipeline="a", after="0") as one:
            await one.until_delivered(await push(engine, "a", "hunter2-hunter2"))
            await engine.perform("stop", {"name": "a"})
            await one.until("state", name="a", state="stopped")
            expected = (await journal_ids(engine, "a"))[1:]
            await one.until(id=expected[-1])
        assert (one.ids, one.heard["gap"]) == (expected, [])
        assert "got ***" in json.dumps(one.heard)
        assert "hunter2" not in json.dumps(one.heard)

        for params, status in [
            ({"after": "3"}, 400),
            ({"after": "a:x"}, 400),
            ({"after": "b:1", "pipeline": "a"}, 400),
            ({"pipeline": "../a"}, 404),
        ]:
            for path in ("/events", "/api/events"):
                assert (await client.get(path, params=params)).status_code == status


async def test_after_a_break_a_stream_and_a_poll_get_just_what_they_missed(site):
    async with running(site, "a", "b") as (engine, client):
        tail = await engine.perform("events")
        before = [each["id"] for each in tail["events"]]
        assert before == [*await journal_ids(engine, "a"), *await journal_ids(engine, "b")]

        async with listening(client) as silent:
            pass
        missed = await push(engine, "a")
        async with listening(client, silent.last_id) as first:
            await first.until_delivered(missed)
        await start(site, engine, "c")
        for name in "abc":
            await push(engine, name)
            await engine.perform("stop", {"name": name})
        expected = [id for name in "abc" for id in await journal_ids(engine, name)]
        async with listening(client, first.last_id) as second:
            while len(before + first.ids + second.ids) < len(expected):
                await second.next_block()
        assert sorted(before + first.ids + second.ids) == sorted(expected)

        polled, page = [], tail | {"more": True}
        while page["more"]:
            page = await engine.perform("events", {"after": page["last_id"], "limit": 5})
            polled += [each["id"] for each in page["events"]]
        assert polled == first.ids + second.ids

    async with running(site) as (engine, client):
        assert (await client.get("/api/events", params={"after": polled[0]})).status_code == 410
        async with listening(client, silent.last_id) as late:
            await late.until("gap", after=silent.last_id)


async def test_removed_events_and_a_replaced_journal_are_gaps(site):
    failing = {"fail": {"transform": "map", "with": {"data": "${iso(data)}"}}}
    async with running(site, "a", nodes=failing) as (engine, client):
        start_id = (await engine.perform("events"))["last_id"]
        async with listening(client, pipeline="a") as one:
            await one.until(packet_id=await push(engine, "a", "junk"), type="packet.dead_lettered")
            await engine.supervisor.ask("a", "purge", {"all": True})
            page = await engine.perform("events", {"pipeline": "a", "after": "0"})
            assert [each["after"] for each in page["gaps"]] == [start_id]
            newest = await engine.perform("events", {"pipeline": "a", "limit": 2})
            assert newest["events"] == page["events"][-2:]
            gone = await client.get("/api/events", params={"after": start_id})
            assert gone.status_code == 410
            rest = await engine.perform("events", {"after": gone.json()["last_id"]})
            assert rest["last_id"] == page["last_id"]

            await engine.perform("stop", {"name": "a"})
            old = len(await journal_ids(engine, "a")) + len(one.ids)
            shutil.rmtree(site.at.folder_of("a"))
            await start(site, engine, "a")
            packets = [await push(engine, "a") for _ in range(old)]  # it outgrows the old one
            await one.until_delivered(packets[-1])
        assert "replaced" in one.heard["gap"][-1]["error"]
        assert "a:1" in one.ids

        async with listening(client, rest["last_id"]) as every:
            await every.until(id="a:1")
        assert "replaced" in every.heard["gap"][0]["error"]
        async with listening(client, every.last_id) as again:
            await again.until_delivered(packets[-1])
        assert again.ids[0] == "a:2"


async def test_a_restored_backup_is_a_gap_even_once_it_has_outgrown_the_journal(site):
    folder, backup = site.at.folder_of("a"), site.folder / "backup"

    async def run_on(packets):
        await engine.perform("start", {"name": "a"})
        for _ in range(packets):
            await push(engine, "a")
        await engine.perform("stop", {"name": "a"})

    async with running(site, "a") as (engine, client):
        await engine.perform("stop", {"name": "a"})
        kept = len(await journal_ids(engine, "a"))
        shutil.copytree(folder, backup)
        await run_on(1)
        last_id = (await engine.perform("events"))["last_id"]
        shutil.rmtree(folder)
        shutil.copytree(backup, folder)
        await run_on(3)
        ids = await journal_ids(engine, "a")
        async with listening(client, last_id) as every:
            await every.until(id=ids[-1])
        assert [each["after"] for each in every.heard["gap"]] == [last_id]
        assert every.ids == ids[kept:]


async def test_who_falls_behind_gets_a_gap_and_goes_on(site, monkeypatch):
    monkeypatch.setattr(ring, "MOST_FRAMES", 5)
    async with running(site, "a") as (engine, client):
        first = (await engine.perform("events"))["last_id"]
        for _ in range(10):
            await push(engine, "a")
        async with listening(client, first) as late:
            await late.until("gap", after=first)
        with pytest.raises(PipoError, match="too far back"):
            await engine.perform("events", {"after": first})

        await engine.perform("stop", {"name": "a"})
        ids = await journal_ids(engine, "a")
        hole, *events = await follower.Follower(engine, "a").read(most_behind=3)
        assert (hole.gap["after"], f"a:{hole.seq}") == ("a:0", ids[-4])
        assert [each["id"] for each in events] == ids[-3:]


async def test_a_stuck_runner_or_client_holds_up_nobody(site, monkeypatch):
    monkeypatch.setattr(follower, "_PATIENCE_S", 100)
    loud = {"say": {"tap": "log", "with": {"message": "${data}"}}}
    async with running(site, "a", "b", nodes=loud) as (engine, client):
        position = (await engine.perform("events"))["last_id"]
        held = await push(engine, "a")
        os.kill(site.pid_of("a"), signal.SIGSTOP)
        try:
            async with listening(client, position), listening(client, position) as every:
                for _ in range(20):
                    last = await push(engine, "b", "x" * 500_000)
                    await every.until_delivered(last)
                assert {each["pipeline"] for each in every.heard["message"]} == {"b"}
                os.kill(site.pid_of("a"), signal.SIGCONT)
                await every.until_delivered(held)
        finally:
            os.kill(site.pid_of("a"), signal.SIGCONT)


async def test_a_stream_pings_and_ends_with_its_credential_or_the_engine(site, monkeypatch):
    monkeypatch.setattr(stream, "PING_S", 0.06)
    async with running(site) as (engine, client):
        async with listening(client) as listener:
            while not listener.heard["ping"]:
                await listener.next_block()
            (site.home / "engine.key").write_text("k" * 43)
            await listener.until_the_end()
        client.headers["authorization"] = f"Bearer {'k' * 43}"
        async with listening(client) as listener:
            engine.end("asked")
            await listener.until_the_end()


async def test_a_stream_keeps_the_engine_awake_and_nothing_is_read_after_it(site):
    async def idle():
        await engine.wakefulness.until_idle(0.01, is_busy=lambda: False)

    async with running(site, "a") as (engine, client):
        async with listening(client):
            with trio.move_on_after(0.2) as waited:
                await idle()
            assert waited.cancelled_caught
        await idle()
        end = engine.part(Hub).ring.end
        await push(engine, "a")
        await trio.sleep(0.2)
        assert engine.part(Hub).ring.end == end
