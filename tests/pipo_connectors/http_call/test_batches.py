"""One request carries a list."""

import pytest

from tests.support.web import HANG_UP, Reply, in_turn, serving
from tests.support.workspace import http


async def send(workspace, url, count, *, size=4, on_error=None, **settings):
    output = {"to": "http", "with": {"url": url, "body": "${data.n}", **settings}}
    output |= {"batch": {"size": size, "within": "1h"}, "on_error": on_error or {}}
    async with workspace.define(input=http("csv"), output=output).running() as live:
        await live.post(content="n,side\n" + "".join(f"{n},{n % 2}\n" for n in range(count)))


def lists(server):
    return ["".join(request.json) for request in server.requests]


def keys(server):
    return [request.headers["idempotency-key"] for request in server.requests]


async def test_even_a_lone_packet_goes_as_a_list(workspace):
    async with serving() as server:
        await send(workspace, server.url, 5)
    assert sorted(request.json for request in server.requests) == [["0", "1", "2", "3"], ["4"]]
    assert [unit["result"] for unit in workspace.units()] == [{"status": 200}] * 5


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("/${data.side}", {}),
        ("/", {"headers": {"X-Side": "${data.side}"}}),
        ("/", {"auth": {"basic": {"username": "${data.side}"}}}),
    ],
)
async def test_only_requests_that_are_otherwise_the_same_are_joined(workspace, path, settings):
    async with serving() as server:
        await send(workspace, server.url + path, 4, **settings)
    assert sorted(lists(server)) == ["02", "13"]


async def test_the_key_follows_from_the_packets_keys(workspace):
    async with serving() as server:
        for count in (4, 4, 3):
            await send(workspace, server.url, count, headers={"Idempotency-Key": "k${data.n}"})
    assert lists(server) == ["0123", "0123", "012"]
    assert keys(server)[0] == keys(server)[1] != keys(server)[2]


async def test_a_refusal_is_narrowed_down_to_its_packet(workspace):
    async with serving(lambda request: Reply(422 if "2" in request.json else 200)) as server:
        await send(workspace, server.url, 4)
    assert workspace.states() == ["delivered", "delivered", "dead_lettered", "delivered"]
    assert sorted(lists(server)) == ["01", "0123", "2", "23", "3"]


@pytest.mark.parametrize("trouble", [Reply(429), Reply(503), HANG_UP])
async def test_a_receiver_in_trouble_is_not_sent_halves(workspace, trouble):
    async with serving(in_turn(trouble, Reply())) as server:
        await send(workspace, server.url, 8, size=8, on_error={"retry": 1, "delay": "50ms"})
    assert set(workspace.states()) == {"delivered"}
    assert lists(server)[1].count("1234567") == 1


async def test_all_of_a_batch_waits_as_long_as_the_receiver_asks(workspace):
    async with serving(in_turn(Reply(429, headers={"retry-after": "0.2"}), Reply())) as server:
        await send(workspace, server.url, 4, on_error={"retry": 1, "delay": "1ms"})
    assert server.requests[1].at - server.requests[0].at >= 0.19
    assert set(workspace.states()) == {"delivered"}


@pytest.mark.parametrize("settings", [{"method": "DELETE"}, {"form": {"a": 1}}])
def test_a_request_that_cannot_carry_a_list_is_refused(workspace, settings):
    output = {"to": "http", "with": {"url": "http://127.0.0.1:1", **settings}}
    workspace.define(output=output | {"batch": {"size": 2, "within": "1s"}})
    with pytest.raises(AssertionError, match="P032"):
        workspace.plan()
