"""What `sqlite` and `postgres` both promise of a write."""

import json

import pytest

from tests.support.workspace import http, until


def errors(workspace):
    return [unit["error"] and unit["error"]["message"] for unit in workspace.units()]


def changes(workspace):
    return [unit["result"] and unit["result"]["changes"] for unit in workspace.units()]


async def at_once(workspace, *packets):
    async with workspace.running() as live:
        await live.post(content="".join(json.dumps(each) + "\n" for each in packets))


@pytest.mark.parametrize(
    ("mode", "second", "changed", "stored"),
    [
        ("insert", "old", 0, "old"),
        ("insert", "new", None, "old"),
        ("ignore", "new", 0, "old"),
        ("upsert", "new", 1, "new"),
    ],
)
async def test_a_list_of_columns_is_one_key(workspace, store, mode, second, changed, stored):
    output = store.output(key=["a", "b"], mode=mode)
    workspace.define(input=http("ndjson"), output=output, errors={"retry": 5})
    await at_once(workspace, {"a": 1, "b": "x", "v": "old"})
    again = [{"a": 2, "b": "x", "v": ""}, {"a": 1, "b": "x", "v": second}]
    await at_once(workspace, *again, {"a": 1, "b": "y", "v": ""}, {"a": 1, "v": ""})

    assert changes(workspace) == [1, 1, changed, 1, None]
    assert store.sql("select v from rows order by a, b") == [(stored,), ("",), ("",)]
    assert "'b' has no value" in errors(workspace)[4]
    if changed is None:
        error = workspace.units()[2]["error"]
        assert (error["attempts"], "upsert" in error["hint"]) == (1, True)


@pytest.mark.parametrize("key", [{}, {"key": ["packet_id", "n"]}])
async def test_a_sender_cannot_choose_the_packet_id(workspace, store, key):
    (id,) = await workspace.define(output=store.output(**key)).deliver({"packet_id": "x", "n": 1})
    assert store.sql("select packet_id from rows") == [(id,)]


async def test_an_upsert_does_not_go_back_in_time(workspace, store):
    output = store.output(key="id", mode="upsert", newer="version")
    workspace.define(input=http("ndjson"), output=output)
    await at_once(workspace, *({"id": id, "version": 9, "v": "first"} for id in (1, 2, 3)))
    later = [{"id": id, "version": n, "v": "later"} for id, n in ((1, 1), (2, 9), (3, 10), (4, 1))]
    await at_once(workspace, *later, {"id": 1, "v": "undated"})

    assert changes(workspace)[3:] == [0, 1, 1, 1, None]
    assert store.sql("select v from rows order by id") == [("first",), *[("later",)] * 3]
    assert "no 'version'" in errors(workspace)[7]


async def test_created_columns_give_values_back_exactly_or_refuse_them(workspace, store):
    packets = [{"t": "007", "n": 1}, {"t": "1.0", "n": 2**64 - 1}, {"t": "", "n": "007"}]
    await workspace.define(output=store.output()).deliver(*packets)
    kept = [p for p, error in zip(packets, errors(workspace), strict=True) if not error]
    assert store.sql("select t, n from rows order by packet_id") == [(p["t"], p["n"]) for p in kept]
    assert len(kept) == 2


async def test_types_are_those_of_created_and_added_columns(workspace, store):
    output = store.output(create="extend", types={"n": "integer", "late": "text"})
    await workspace.define(output=output).deliver({"n": "12"}, {"n": "07", "late": 5})
    assert store.sql("select n, late from rows order by packet_id") == [(12, None), (7, "5")]


async def test_extend_adds_columns_up_to_a_bound_and_none_for_a_refused_packet(workspace, store):
    wide = {f"c{n}": n for n in range(197)}
    await workspace.define(output=store.output(create="extend", key="id")).deliver(
        {"id": 1},
        {"id": 1, "refused": 1},
        {"id": 2, "Order": "x", **wide},
        {"id": 3, "order": "y"},
        {"id": 4, "p": 1, "q": 1},
        {"id": 5, "p": 1},
    )
    assert changes(workspace) == [1, None, 1, 1, None, 1]
    assert "stops at 200" in errors(workspace)[4]
    assert store.sql('select "Order" from rows where id in (2, 3) order by id') == [("x",), ("y",)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({'n"); drop table rows; --': 1}, "cannot name a column"),
        ({"n": 1, "N": 2}, "same column"),
        ({"extra": 1}, "no column named extra"),
    ],
)
async def test_a_packet_that_does_not_fit_fails_alone(workspace, store, data, cause):
    workspace.define(input=http("ndjson"), output=store.output())
    await at_once(workspace, {"n": 1}, data, {"n": 3})
    assert store.sql("select n from rows order by n") == [(1,), (3,)]
    assert cause in errors(workspace)[1]


@pytest.mark.parametrize("mode", ["insert", "ignore", "upsert"])
async def test_a_rerun_replaces_its_own_row(workspace, store, mode):
    store.sql("create table rows (packet_id text primary key, a integer, b text default 'usual')")
    async with workspace.define(output=store.output(mode=mode)).running() as live:
        id = await live.accept({"a": 1})
        await until(lambda: workspace.states() == ["delivered"])
        store.sql("update rows set a = 2, b = 'edited'")
        await live.do("rerun", from_="output", ids=[id])
    assert store.sql("select a, b from rows") == [(1, "usual")]


async def test_a_rerun_replaces_its_row_though_its_write_was_a_repeat(workspace, store):
    async with workspace.define(output=store.output(mode="ignore", create=False)).running() as live:
        id = await live.accept({"a": 1})
        await until(lambda: workspace.states() == ["dead_lettered"])
        # As when a commit went through and its answer was lost.
        store.sql("create table rows (packet_id text primary key, a integer)")
        store.sql(f"insert into rows values ('{id}', 1)")
        await live.do("replay", ids=[id])
        await until(lambda: workspace.states() == ["delivered"])
        store.sql("update rows set a = 2")
        await live.do("rerun", from_="output", ids=[id])
    assert store.sql("select a from rows") == [(1,)]


async def test_a_row_that_lacks_a_declared_value_is_a_different_row(workspace, store):
    store.sql("create table rows (id integer primary key, v text, w text default 'given')")
    columns = {name: f"${{data.{name}}}" for name in ("id", "v", "w")}
    workspace.define(output=store.output(key="id", columns=columns))
    await workspace.deliver({"id": 1, "v": "old"}, {"id": 1, "v": "old"}, {"id": 1})
    assert changes(workspace) == [1, 0, None]


async def test_a_tap_writes_its_rows_and_a_bad_one_fails_alone(workspace, store):
    store.sql("create table rows (packet_id text primary key, n integer check (n <> 7))")
    tap = {"tap": store.kind, "with": store.settings()}
    workspace.define(input=http("ndjson"), nodes={"keep": tap})
    await at_once(workspace, *({"n": n} for n in range(12)))

    passed = [n for n in range(12) if n != 7]
    assert store.sql("select n from rows order by n") == [(n,) for n in passed]
    assert sorted(row["n"] for row in workspace.query()) == passed


@pytest.mark.parametrize(
    ("mode", "stored", "failed"), [("upsert", [(0, 8), (1, 7)], 0), ("insert", [(0, 0), (1, 1)], 7)]
)
async def test_a_taps_writes_to_one_row_take_turns(workspace, store, mode, stored, failed):
    store.sql("create table rows (id integer primary key, n integer)")
    tap = {"tap": store.kind, "with": store.settings(key="id", mode=mode)}
    workspace.define(input=http("ndjson"), nodes={"keep": tap})
    await at_once(workspace, *({"id": n % 2, "n": n} for n in range(9)))

    assert store.sql("select id, n from rows order by id") == stored
    assert workspace.states().count("dead_lettered") == failed


async def test_a_keyword_can_name_a_table_or_a_column(workspace, store):
    delivered = {"check": "record_exists", "with": {"where": {"select": "${data.select}"}}}
    workspace.define(output=store.output(table="order", key="group"), delivered=delivered)
    await workspace.deliver({"group": 1, "select": 2})
    assert workspace.states() == ["delivered"]
    assert store.sql('select "group", "select" from "order"') == [(1, 2)]
