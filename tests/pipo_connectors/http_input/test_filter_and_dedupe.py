import time

import trio

from tests.support.workspace import http, until

BY_ID = {"dedupe": {"key": "data.id", "for": "1h"}}


async def test_a_filter_drops_a_record_before_its_rules_and_the_journal(workspace):
    keys = {"filter": "meta.headers['x-kind'] == 'push'", "validate": ["data.ref"]}
    async with workspace.define(input=http(headers=["X-Kind"]) | keys).running() as live:
        answer = await live.post({}, headers={"X-Kind": "star"})
        await live.accept({"ref": "main"}, headers={"X-Kind": "push"})
    assert (answer.status_code, answer.json()) == (200, {"packet_id": None, "state": "filtered"})
    assert workspace.states() == ["delivered"]


async def test_a_filter_that_fails_rejects_the_record(workspace):
    async with workspace.define(input=http() | {"filter": "lower(data)"}).running() as live:
        answer = await live.post(0)
    assert (answer.status_code, answer.json()["rule"]) == (422, "filter")


async def test_a_redelivery_at_once_or_after_a_restart_is_one_packet_and_one_tap(workspace):
    tap = {"tap": "log", "with": {"message": "tapped ${data.id}"}}
    workspace.define(input=http() | BY_ID, nodes={"say": tap})
    answers = []

    async def post(live):
        answers.append(await live.post({"id": "e1"}))

    async with workspace.running() as live, trio.open_nursery() as nursery:
        for _ in range(8):
            nursery.start_soon(post, live)
    async with workspace.running() as live:
        await post(live)

    (unit,) = workspace.units()
    first = {"packet_id": unit["id"], "state": "accepted"}
    assert {answer.status_code for answer in answers} == {202}
    bodies = sorted((answer.json() for answer in answers), key=len)
    assert bodies == [first, *[first | {"duplicate": True}] * 8]
    assert workspace.log().count("tapped e1") == 1


async def test_a_repeat_of_a_purged_packet_is_not_called_delivered(workspace):
    fails = {"transform": "map", "with": {"data": "${lower(data.id)}"}}
    workspace.define(input=http(respond="delivered") | BY_ID, nodes={"fails": fails})
    async with workspace.running() as live:
        first = (await live.post({"id": 1})).json()
        await live.do("purge", all=True)
        again = await live.post({"id": 1})
    assert again.json() == {"packet_id": first["packet_id"], "state": "accepted", "duplicate": True}


async def test_a_key_expires(workspace):
    workspace.define(input=http() | BY_ID)
    ids = []
    for minutes in (0, 59, 61, 62):
        later = minutes * 60_000
        ids += await workspace.deliver({"id": 1}, now=lambda by=later: int(time.time() * 1000) + by)
    assert ids[0] == ids[1] != ids[2] == ids[3]


async def test_a_request_that_does_not_get_in_claims_no_key(workspace):
    keys = BY_ID | {"validate": ["data.ok"], "filter": "!data.skip"}
    input = http(auth={"header": "X-Door", "equals": "open"}) | keys
    door, good = {"X-Door": "open"}, {"id": 1, "ok": True}
    async with workspace.define(input=input, buffer={"max": 1}).running() as live:
        answers = [await live.post(good)]
        answers += [await live.post(bad, headers=door) for bad in ({"id": 1}, good | {"skip": 1})]
        with workspace.locked_output():
            await live.accept({"id": 2, "ok": True}, headers=door)
            answers.append(await live.post(good, headers=door))
        await until(lambda: "delivered" in workspace.states())
        answers.append(await live.post(good, headers=door))
    assert [answer.status_code for answer in answers] == [401, 422, 200, 503, 202]
    assert "duplicate" not in answers[-1].json()


async def test_a_null_key_is_never_a_repeat_and_keys_keep_their_type(workspace):
    packets = [{}, {}, {"id": None}, {"id": None}, {"id": 1}, {"id": "1"}]
    assert len(set(await workspace.define(input=http() | BY_ID).deliver(*packets))) == 6


async def test_a_repeat_that_waits_for_delivery_ends_like_the_first(workspace):
    nodes = {"fail": {"filter": "data.id != 2 || len(0)"}}
    workspace.define(input=http(respond="delivered") | BY_ID, nodes=nodes)
    async with workspace.running() as live:
        for id, status in ((1, 200), (2, 502)):
            first, repeat = [await live.post({"id": id}) for _ in range(2)]
            assert (first.status_code, repeat.status_code) == (status, status)
            assert repeat.json() == first.json() | {"duplicate": True}


async def test_a_repeat_gets_the_authors_reply_too(workspace):
    reply = {"status": 200, "body": "${meta.packet_id} ${result.duplicate ?? false}"}
    async with workspace.define(input=http(reply=reply) | BY_ID).running() as live:
        texts = [(await live.post({"id": 1})).text for _ in range(2)]
    (unit,) = workspace.units()
    assert texts == [f"{unit['id']} false", f"{unit['id']} true"]
