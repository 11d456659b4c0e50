import string
from functools import partial

import httpx
import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.history import answer_offline
from pipo_runner.home import Home
from pipo_runner.journal.causes import pattern_of
from pipo_runner.live.operating import finding
from pipo_runner.operations.handling import perform
from tests.pipo_runner.live.operating.asking import call, counts, push_each, settle
from tests.support.virtual import PUSH, Endpoint, running
from tests.support.workspace import to_sqlite


def saying(seen):
    """A packet is the status and the text with which it is refused."""
    return httpx.Response(seen.data[0], text=seen.data[1])


async def groups(live):
    return (await live.do("dlq_groups"))["groups"]


async def listed(live, group):
    return [each["packet_id"] for each in (await live.do("dlq", group=group["id"]))["packets"]]


@pytest.mark.parametrize(
    ("message", "pattern"),
    [
        ("order 17 costs 3.50", "order … costs …"),
        ("no row 550e8400-e29b-41d4-a716-446655440000 in /a/01JGZ8Q4/b", "no row … in /a/…/b"),
        ("late at 2026-01-02T03:04:05.678+01:00", "late at …"),
        ("can't find 'bob' or ada.l@example.com.", "can't find … or …."),
        ('it said {"error":"no stock","id":7}', 'it said {"error":"no stock","id":…}'),
    ],
)
def test_a_pattern_sets_aside_what_varies(message, pattern):
    assert pattern_of(message) == pattern


def test_long_messages_share_a_pattern_wherever_they_are_cut():
    assert pattern_of("id 1 " + "word " * 800) == pattern_of("id 123456 " + "word " * 800)


async def test_letters_are_grouped_by_status_and_wording(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, Endpoint(saying)) as live:
        stock = await push_each(live, *([422, f"no stock of {n}"] for n in (1, 22, 333)))
        (address,) = await push_each(live, [422, "bad address"])
        (other,) = await push_each(live, [409, "no stock of 4"])
        answer = await live.do("dlq_groups")
        members = [await listed(live, group) for group in answer["groups"]]
        assert (await live.do("dlq", group=answer["groups"][0]["id"], limit=1))["total"] == 3
    assert members == [stock[::-1], [other], [address]]
    largest = answer["groups"][0]
    assert (answer["total"], largest["count"], largest["node"]) == (5, 3, "a")
    assert largest["pattern"].endswith("no stock of …")
    assert (largest["sample"]["packet_id"], largest["oldest_version"]) == (stock[-1], 1)
    assert largest["first_at"] <= largest["last_at"] == largest["sample"]["updated_at"]
    at_rest = answer_offline(Home.at(str(workspace.home)), "test", "dlq_groups", {}, {})
    assert at_rest["groups"] == answer["groups"]


async def test_many_rare_wordings_make_one_group_beside_the_frequent(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, Endpoint(saying)) as live:
        rare = await push_each(live, *([422, f"who is {x}"] for x in string.ascii_lowercase))
        await push_each(live, *[[422, "no stock"]] * 2)
        various, frequent = await groups(live)
        assert (various["pattern"], various["count"], frequent["count"]) == (None, 26, 2)
        assert await listed(live, various) == rare[::-1]
        assert (await live.do("purge", group=various["id"]))["purged"] == 26
        assert await groups(live) == [frequent]


@pytest.mark.parametrize(("op", "done"), [("replay", "replayed"), ("purge", "purged")])
@pytest.mark.parametrize("everything", [False, True])
async def test_only_the_letters_that_were_shown_are_touched(
    workspace, autojump_clock, op, done, everything
):
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, Endpoint(saying)) as live:
        seen, again, other = await push_each(live, [422, "no 1"], [422, "no 2"], [409, "taken"])
        shown = await live.do("dlq_groups")
        await push_each(live, [422, "no 3"])
        await live.do("replay", ids=[again])
        await settle()
        chosen = {"all": True} if everything else {"group": shown["groups"][0]["id"]}
        result = await live.do(op, **chosen, as_of=shown["as_of"])
    touched = [each if op == "purge" else each["packet_id"] for each in result["packets"]]
    assert (touched, result[done]) == ([seen, other][: 1 + everything], 1 + everything)


async def test_a_packet_is_grouped_by_the_failure_of_its_copy(workspace, autojump_clock):
    nodes = {"a": call("a"), "b": {"from": "input", "filter": "true"}}
    workspace.define(input=PUSH, nodes=nodes, output=to_sqlite() | {"from": ["a", "b"]})
    async with running(workspace, endpoint := Endpoint(lambda seen: 422)) as live:
        (id,) = await push_each(live, {"n": 1})
        (group,) = await groups(live)
        assert (group["node"], group["count"], await listed(live, group)) == ("a", 1, [id])
        endpoint.answer = lambda seen: httpx.Response(200, json={"n": 2})
        await live.do("replay", group=group["id"])
        await settle()
        assert await counts(live, "delivered", "dead_lettered") == (1, 0)


async def test_the_hash_of_a_message_is_shown_with_no_packet_or_event(workspace, autojump_clock):
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, Endpoint(saying)) as live:
        (id,) = await push_each(live, [422, "no"])
        await live.do("replay", ids=[id])
        await settle()
        reads = [await live.do("packet", id=id), await live.do("dlq"), await live.do("events")]
    assert "'cause'" not in str(reads)


async def test_a_group_is_one_way_to_choose(workspace, autojump_clock):
    workspace.define(input=PUSH)
    async with running(workspace) as live:
        assert (await live.do("purge", group="0" * 8))["purged"] == 0
        for bad in ({"group": "x"}, {"group": "0" * 8, "all": True}, {"ids": ["a"], "as_of": 1}):
            with pytest.raises(PipoError) as refused:
                await live.do("purge", **bad)
            assert refused.value.code == "bad_request"


async def test_a_long_purge_spares_a_letter_that_has_left_the_group(
    workspace, autojump_clock, monkeypatch
):
    monkeypatch.setattr(finding, "_PORTION", 1)
    workspace.define(input=PUSH, nodes={"a": call("a")})
    async with running(workspace, endpoint := Endpoint(saying)) as live:
        *_, last = await push_each(live, *[[422, "no stock"]] * 40)
        (group,) = await groups(live)
        endpoint.answer = lambda seen: 409
        purge = partial(perform, live.runner.handlers, "purge", {"group": group["id"]})
        begun = trio.Event()
        async with trio.open_nursery() as operators:
            operators.start_soon(partial(purge, progress=lambda done, total: begun.set()))
            await begun.wait()
            await live.do("replay", ids=[last])
        assert [await listed(live, each) for each in await groups(live)] == [[last]]
