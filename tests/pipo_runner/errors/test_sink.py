"""The copy of each dead letter that goes to `dead_letter:`."""

import json

import pytest
import trio

from pipo_lang.errors import PipoError
from tests.pipo_runner.errors.scenes import REFUSED, TAP, answering, apply, records, run_for, stats
from tests.support.virtual import PUSH, URL, Endpoint, running, to_http
from tests.support.workspace import to_file, to_sqlite

SINKS = {
    "file": to_file("dead.jsonl"),
    "sqlite": to_sqlite(table="dead"),
    "http": {"to": "http", "with": {"url": URL + "dead"}},
}


class Rig:
    """The output refuses every packet, and the sink works unless it is broken."""

    def __init__(self, workspace, kind):
        self.workspace, self.kind = workspace, kind
        self.sink_answer, self.taken = 200, []
        self.endpoint = Endpoint(self._answer)

    def define(self, **keys):
        defaults = {"input": PUSH, "output": to_http(), "dead_letter": SINKS[self.kind]}
        return self.workspace.define(**defaults | keys)

    def running(self, **setting):
        return running(self.workspace, self.endpoint, **setting)

    def break_sink(self):
        self.sink_answer = REFUSED
        for path in self._paths:
            path.mkdir()

    def mend_sink(self):
        self.sink_answer = 200
        for path in self._paths:
            path.rmdir()

    def letters(self):
        """What the sink holds, by key."""
        if self.kind == "file":
            pairs = [(r["packet_id"], r["data"]) for r in records(self.workspace, "dead.jsonl")]
        elif self.kind == "sqlite":
            pairs = [
                (row.pop("packet_id"), {name: json.loads(text) for name, text in row.items()})
                for row in self.workspace.query("select * from dead")
            ]
        else:
            pairs = self.taken
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    def data(self):
        return [letter["data"] for letter in self.letters().values()]

    @property
    def _paths(self):
        return [self.workspace.folder / name for name in ("dead.jsonl", "out.db")]

    def _answer(self, seen):
        if seen.path != "/dead":
            return 400
        if self.sink_answer == 200:
            self.taken.append((seen.key, seen.data))
        return self.sink_answer


@pytest.fixture(params=SINKS)
def rig(request, workspace):
    return Rig(workspace, request.param)


async def unsent(live, *, after):
    await trio.sleep(after)
    return (await stats(live))["unsent_dead_letters"]


async def test_the_sink_gets_data_error_and_meta_and_the_dlq_keeps_the_packet(rig, autojump_clock):
    nodes = {"wrap": {"transform": "map", "with": {"data": {"n": "${data}"}}}}
    rig.define(nodes=nodes, errors={"retry": 1, "message": "gave up"})
    async with rig.running() as live:
        id = await live.push(2**63 + 1)
        await trio.sleep(2)
        dlq, counts = await live.do("dlq"), await stats(live)

    (letter,) = rig.letters().values()
    error = {"code": "output.failed", "message": "gave up", "attempts": 2, "status": 400}
    assert (letter.keys(), letter["data"]) == ({"data", "error", "meta"}, {"n": 2**63 + 1})
    assert letter["error"].items() >= error.items()
    assert letter["meta"].items() >= {"packet_id": id, "node": "output", "version": 1}.items()
    assert [packet["packet_id"] for packet in dlq["packets"]] == [id]
    names = ["accepted", "dead_lettered", "delivered", "pending"]
    assert [counts[name] for name in names] == [1, 1, 0, 0]


async def test_a_letter_is_retried_until_it_is_written_whatever_the_policy(rig, autojump_clock):
    rig.define(errors={"then": "halt"}, output=to_http(on_error={"then": "dead_letter"}))
    rig.break_sink()
    async with rig.running() as live:
        await live.push({"n": 1})
        assert await unsent(live, after=600) == 1
        rig.mend_sink()
        assert await unsent(live, after=31) == 0
    assert rig.data() == [{"n": 1}]


async def test_an_unsent_letter_outlasts_a_restart_and_is_sent_once(workspace, rig, autojump_clock):
    rig.define()
    rig.break_sink()
    await run_for(60, workspace, rig.endpoint, {"n": 1})
    rig.mend_sink()
    for _ in range(2):
        await run_for(31, workspace, rig.endpoint)
    assert rig.data() == [{"n": 1}]


@pytest.mark.parametrize(
    "broken",
    [to_file("${lower(data.error)}"), to_sqlite(table="absent", create=False), to_http()],
    ids=["template", "table", "url"],
)
async def test_an_apply_that_mends_the_sink_reaches_the_letters_that_wait(
    workspace, rig, autojump_clock, broken
):
    rig.define(dead_letter=broken)
    async with rig.running() as live:
        await live.push({"n": 1})
        assert await unsent(live, after=60) == 1
        await apply(live, rig.define())
        assert await unsent(live, after=31) == 0
    assert rig.data() == [{"n": 1}]


async def test_a_second_death_after_a_replay_is_a_second_letter(rig, autojump_clock):
    rig.define()
    async with rig.running() as live:
        await live.push({"n": 1})
        for _ in range(2):
            await trio.sleep(1)
            await live.do("replay", all=True)
    assert rig.data() == [{"n": 1}] * 3


async def test_a_replay_or_a_purge_takes_no_unsent_letter_away(rig, autojump_clock):
    rig.define()
    rig.break_sink()
    async with rig.running() as live:
        await live.push({"n": 1})
        for op in ("replay", "purge"):
            await trio.sleep(1)
            await live.do(op, all=True)
        rig.mend_sink()
        assert await unsent(live, after=31) == 0
    assert rig.data() == [{"n": 1}] * 2


async def test_each_dead_copy_is_a_letter_and_their_packet_is_none(workspace, rig, autojump_clock):
    nodes = {name: TAP | {"from": "input"} for name in "abc"}
    nodes["c"] |= {"on_error": {"then": "drop"}}
    rig.define(nodes=nodes, output=to_http() | {"from": list(nodes)})
    await run_for(1, workspace, rig.endpoint, {})
    assert sorted(letter["meta"]["branch"] for letter in rig.letters().values()) == ["a", "b"]


async def test_a_packet_that_an_operator_gives_up_on_is_sent_too(rig, autojump_clock):
    rig.define(errors={"then": "block"})
    async with rig.running() as live:
        given_up, _ = await live.push({"n": 1}), await live.push({"n": 2})
        await trio.sleep(1)
        await live.do("resolve", ids=[given_up], action="dead_letter")
    assert rig.data() == [{"n": 1}]


async def test_a_packet_that_the_sender_saw_rejected_is_not_sent(rig, autojump_clock):
    rig.define(input=PUSH | {"validate": ["data.n > 0"]})
    async with rig.running() as live:
        with pytest.raises(PipoError):
            await live.push({"n": 0})
        await live.push({"n": 1})
    assert rig.data() == [{"n": 1}]


async def test_a_broken_sink_holds_up_no_lane(workspace, autojump_clock):
    endpoint = answering(400, 200)
    workspace.define(
        input=PUSH, order_by="1", output=to_http(), dead_letter=to_file("${lower(data.error)}")
    )
    await run_for(1, workspace, endpoint, 1, 2)
    assert endpoint.data == [1, 2]


async def test_every_letter_reaches_a_sink_that_was_down(workspace, autojump_clock):
    rig = Rig(workspace, "http")
    rig.define()
    rig.break_sink()
    async with rig.running() as live:
        await live.offer(range(60))
        assert await unsent(live, after=20) == 60
        rig.mend_sink()
        assert await unsent(live, after=31) == 0
    assert sorted(rig.data()) == list(range(60))


async def test_the_sinks_settings_read_the_letter(workspace, autojump_clock):
    sink = to_file("dead/${data.error.status}-${data.data.shop}.jsonl")
    workspace.define(input=PUSH, output=to_http(), dead_letter=sink)
    await run_for(1, workspace, answering(404), {"shop": "a"})
    assert len(records(workspace, "dead/404-a.jsonl")) == 1
