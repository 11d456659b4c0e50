import json
import shutil
from contextlib import closing

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.following import journals
from pipo_runner.history.copying import backup
from pipo_runner.home import Home
from pipo_runner.journal.opening import open_for_writing
from pipo_sdk.testing import InputContract, Source
from tests.support.arrivals import RECORDING, arrivals
from tests.support.virtual import PUSH, running, virtual_setting
from tests.support.workspace import Workspace

TELLING = {"tell": {"tap": "emit", "with": {"event": "told.number", "detail": "${data}"}}}
FAILING = {"fail": {"filter": "iso(data.nothing)"}}


def events(**settings):
    return {"via": "events", "with": settings}


def neighbour(workspace, name, **keys):
    """Another pipeline of the same home."""
    root = workspace.folder.parent / name
    root.mkdir()
    other = Workspace(root)
    other.home = workspace.home
    other.journal = workspace.home / "pipelines" / name / "journal.db"
    return other.define(name=name, **{"input": PUSH, "output": RECORDING} | keys)


async def tell(source, *packets, **setting):
    await trio.sleep(1)
    async with running(source, **setting) as live:
        for data in packets:
            await live.push(data)


async def look(workspace):
    async with running(workspace):
        await trio.sleep(2)
    return [event["detail"] for event in arrivals(workspace)]


@pytest.fixture
def teller(workspace):
    workspace.define(input=events(types=["told.*"]), output=RECORDING, concurrency=1)
    return neighbour(workspace, "teller", nodes=TELLING)


class TestContract(InputContract):
    @pytest.fixture
    def source(self, workspace):
        """Its events share one row, so that a kill can fall between two of them."""
        folder = workspace.home / "pipelines" / "other"
        folder.mkdir(parents=True)

        def add(numbers):
            row = json.dumps([["told", None, number, None] for number in numbers])
            with closing(open_for_writing(str(folder / "journal.db"))) as db:
                values = numbers[0], virtual_setting()["now"](), row
                db.execute("insert into steps (seq, at, events) values (?, ?, ?)", values)

        input = events(pipelines=["other"], types=["told"])
        return Source(input=input, add=add, number_of=lambda data: data["detail"], seconds=1)


async def test_by_default_it_tells_of_new_trouble_in_every_other_pipeline(
    workspace, autojump_clock
):
    old, late = (neighbour(workspace, name, nodes=FAILING) for name in ("old", "late"))
    await tell(old, {})
    await look(workspace.define(input=events(), output=RECORDING))
    await tell(late, {})
    async with running(workspace):
        await tell(old, {})
        await trio.sleep(2)
    told = [(e["pipeline"], e["type"], e["packet_id"], e["node"]) for e in arrivals(workspace)]
    assert told == [
        ("late", "packet.dead_lettered", late.units()[0]["id"], "fail"),
        ("old", "packet.dead_lettered", old.units()[1]["id"], "fail"),
    ]
    assert "removed" not in workspace.log()


async def test_a_pipeline_that_is_added_to_the_list_begins_at_its_end(
    workspace, autojump_clock, teller
):
    await look(workspace.define(input=events(pipelines=["a"], types=["told.*"]), output=RECORDING))
    assert "a has not run in this home" in workspace.log()
    await tell(teller, 1)
    workspace.define(input=events(pipelines=["a", "teller"], types=["told.*"]), output=RECORDING)
    await look(workspace)
    await tell(teller, 2)
    assert await look(workspace) == [2]


@pytest.mark.parametrize("limit", ["_EVENTS_SCANNED", "_MOST_ROWS", "_MOST_BYTES"])
async def test_nothing_falls_between_pages(workspace, autojump_clock, teller, monkeypatch, limit):
    monkeypatch.setattr(journals, limit, 2)
    await look(workspace)
    await tell(teller, *range(9))
    assert await look(workspace) == [*range(9)]


@pytest.mark.parametrize("grown", [1, 9])
@pytest.mark.parametrize("is_restored", [False, True])
async def test_a_new_or_restored_journal_brings_only_its_new_events(
    workspace, autojump_clock, teller, tmp_path, is_restored, grown
):
    await look(workspace)
    await tell(teller, -4, -3)
    backup(Home.at(str(workspace.home)), "teller", str(tmp_path / "copy.db"))
    await tell(teller, -2, -1)
    await look(workspace)
    shutil.rmtree(teller.journal.parent)
    if is_restored:
        teller.journal.parent.mkdir()
        shutil.copy(tmp_path / "copy.db", teller.journal)
    await tell(teller, *range(grown))
    assert await look(workspace) == [*range(-4, grown)]
    assert "was replaced" in workspace.log()


async def test_it_carries_on_after_what_was_trimmed(workspace, autojump_clock, teller):
    await look(workspace)
    await tell(teller, 1)
    await look(workspace)
    await tell(teller, 2)
    ((last,),) = map(dict.values, teller.query("select max(seq) from steps", db=teller.journal))
    await tell(teller, 3)
    teller.query(f"delete from steps where seq <= {last}", db=teller.journal)
    assert await look(workspace) == [1, 3]
    assert "removed before they could be read" in workspace.log()


async def test_a_damaged_journal_is_reported_once_and_stops_no_other(
    workspace, autojump_clock, teller
):
    (workspace.home / "pipelines" / "broken").mkdir(parents=True)
    (workspace.home / "pipelines" / "broken" / "journal.db").write_bytes(b"junk" * 2000)
    async with running(workspace):
        await tell(teller, 1)
        await trio.sleep(3)
    assert [event["detail"] for event in arrivals(workspace)] == [1]
    assert workspace.log().count("cannot be read") == 1


async def test_the_other_pipelines_secrets_stay_masked(workspace, autojump_clock, teller):
    teller.define(
        name="teller", input=PUSH, output=RECORDING, nodes=TELLING, secrets={"s": "env:S"}
    )
    await look(workspace)
    await tell(teller, "it is hunter2-hunter2", environ={"S": "hunter2-hunter2"})
    assert await look(workspace) == ["it is ***"]


async def test_it_refuses_to_follow_itself(workspace, autojump_clock):
    with pytest.raises(PipoError, match="its own events"):
        await look(workspace.define(input=events(pipelines=["test"])))


@pytest.mark.parametrize("types", [["packet.dead_lettered"], ["pipeline.quiet"], ["*"]])
async def test_a_pair_that_follow_each_other_come_to_rest(workspace, autojump_clock, types):
    keys = {"input": events(types=types), "delivered": {"stall": {"quiet": "2s"}}}
    pair = workspace.define(nodes=FAILING, **keys), neighbour(workspace, "b", nodes=FAILING, **keys)
    async with running(pair[0]) as live, running(pair[1]):
        await trio.sleep(1)
        await live.push({})
        await trio.sleep(20)
        counts = [len(each.units()) for each in pair]
        await trio.sleep(10)
        assert [len(each.units()) for each in pair] == counts
    assert min(counts) >= 1


async def test_a_ring_through_a_chain_comes_to_rest(workspace, autojump_clock):
    receiving = {"via": "pipeline", "with": {"from": ["test"]}}
    sender = neighbour(workspace, "sender", input=receiving, nodes=FAILING)
    workspace.define(input=events(), output={"to": "pipeline", "with": {"pipeline": "sender"}})
    async with running(sender) as live, running(workspace):
        await trio.sleep(1)
        await live.push({})
        await trio.sleep(10)
    assert sender.states() == ["dead_lettered"] * 3
