import json

import pytest
import trio

from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_file

BACKLOG = 2500
NODES = {"keep": {"filter": "true"}}  # so that the journal shows which were taken up


async def test_senders_get_a_little_less_than_a_backlog_does(workspace, autojump_clock):
    async def send(live):
        for _ in range(25):
            await live.push({})

    async with running(workspace.define(input=PUSH, nodes=NODES)) as live:
        await live.do("pause")
        await live.offer([{}] * BACKLOG)
        await live.do("resume")
        async with trio.open_nursery() as senders:
            for _ in range(55):
                senders.start_soon(send, live)
        states = workspace.states()
        sent, taken_up = len(states) - BACKLOG, BACKLOG - states.count("accepted")
        assert sent < taken_up < BACKLOG
    assert workspace.states() == ["delivered"] * (BACKLOG + sent)


@pytest.mark.parametrize(
    ("step", "states", "sent"),
    [
        ({"transform": "map", "with": {"data": {"n": "${data.n + 1}"}}}, ["accepted"] * 2, [1, 2]),
        ({"filter": "data.n > 0"}, ["filtered", "writing"], [1]),
    ],
    ids=["a map waits its turn", "a filter still makes room at once"],
)
async def test_the_first_steps_of_a_packet_far_behind_the_others(
    workspace, autojump_clock, monkeypatch, step, states, sent
):
    monkeypatch.setattr("pipo_runner.scheduler.backlog._MOST_UNITS", 8)
    monkeypatch.setattr("pipo_runner.scheduler.placing._RESIDENT_UNITS", 4)
    workspace.define(input=PUSH, nodes={"step": step}, output=to_http())
    async with running(workspace, endpoint := Endpoint(takes=1)) as live:
        await live.offer([{"n": 5}] * 50)
        for n in (0, 1):
            await live.push({"n": n})
        assert workspace.states()[-2:] == states
    assert sorted(data["n"] for data in endpoint.data if data["n"] < 5) == sent


@pytest.mark.parametrize("cause", ["a pause", "a backlog"])
async def test_packets_whose_steps_had_to_wait_are_not_overtaken(
    workspace, autojump_clock, monkeypatch, cause
):
    """Or an upsert would end on an older value."""
    if cause == "a backlog":
        monkeypatch.setattr("pipo_runner.scheduler.backlog._MOST_UNITS", 64)
        monkeypatch.setattr("pipo_runner.scheduler.placing._RESIDENT_UNITS", 32)
    shape = {"transform": "map", "with": {"data": {"id": "${meta.packet_id}"}}}
    workspace.define(input=PUSH, nodes={"shape": shape}, output=to_file())
    async with running(workspace) as live:
        if cause == "a pause":
            await live.do("pause")
        await live.offer([{}] * 600)
        if cause == "a pause":
            await live.do("resume")
        for _ in range(100):
            await live.offer([{}] * 4)
    ids = [json.loads(line)["data"]["id"] for line in workspace.text("out.txt").splitlines()]
    assert len(ids) == 1000
    assert ids == sorted(ids)
