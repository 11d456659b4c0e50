from contextlib import closing

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.history import History, searching
from pipo_runner.history.reading import OutOfTime, Reader
from pipo_runner.operations.arguments import Packets
from tests.pipo_runner.live.operating.asking import call, mapping, push_each
from tests.support.journals import MadeJournal
from tests.support.virtual import EPOCH_MS, PUSH, Endpoint, running
from tests.support.workspace import to_file

LONG, SHORT = "hunter2-hunter2", "pw9x"
SECRETS = {"long": "env:LONG", "short": "env:SHORT"}
ENVIRON = {"LONG": LONG, "SHORT": SHORT}


def ids(page):
    return [packet["packet_id"] for packet in page["packets"]]


async def found(live, text, **more):
    return ids(await live.do("packets", search=text, **more))


async def test_text_is_found_literally_and_in_any_case(workspace, autojump_clock):
    wanted = {
        "ADA@EXAMPLE": "ada@example.com",
        "100%": "100% sure",
        "a_b": "a_b",
        "9223372036854775807": 9223372036854775807,
        "ärger": "viel ÄRGER",
        "ΟΔΟΣ": "οδος",
        "привет?": "Привет?",
        "東京": "東京都",
        'say "hi"': 'we say "hi"',
        "c:\\dir": "C:\\dir",
        '"k":7': {"k": 7},
        "[é]*": "[É]*",
        "one\ntwo": "one\ntwo",
    }
    decoys = ["100 sure", "axb", 9223372036854775806, "arger", "Приветы", "é", {"k": 8}]
    workspace.define(input=PUSH, output=to_file())
    async with running(workspace) as live:
        made = await push_each(live, *({"v": each} for each in [*wanted.values(), *decoys]))
        for text, id in zip(wanted, made, strict=False):
            assert await found(live, text) == [id], text
        assert await found(live, "[[0,") == []  # how payloads are stored


async def test_any_step_a_copy_and_an_error_count(workspace, autojump_clock):
    nodes = {
        "a": mapping("made by ${data.v}"),
        "b": mapping("gone again") | {"from": "a"},
        "c": call("c", "input"),
    }
    workspace.define(input=PUSH, nodes=nodes, output=to_file() | {"from": ["b", "c"]})
    endpoint = Endpoint(lambda seen: 418 if seen.data == {"v": "y"} else 200)
    async with running(workspace, endpoint) as live:
        x, y = await push_each(live, {"v": "x"}, {"v": "y"})
        (packet,) = (await live.do("packets", search="BY X"))["packets"]
        assert (packet["packet_id"], packet["match"]) == (x, '"made by x"')
        assert await found(live, "418") == [y]
        assert await found(live, "made by", state="delivered") == [x]
        assert await found(live, "message") == []  # a key of the stored error


async def test_ids_and_times_choose_packets(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_file())
    async with running(workspace) as live:
        made = []
        for _ in range(3):
            made.append(await live.push("same"))
            await trio.sleep(3600)
        at = (await live.do("packet", id=made[1]))["packet"]["received_at"]
        assert await found(live, made[0].lower()) == await found(live, made[0][:9]) == made[:1]
        assert await found(live, f"{made[0]}:copy") == made[:1]
        assert await found(live, made[0][:3]) == made[::-1]
        for search in (None, "same"):
            assert await found(live, search, since=at) == [made[2], made[1]]
            assert await found(live, search, until=str(at)) == [made[1], made[0]]
            assert await found(live, search, since=at + 1, until=at + 2) == []
            assert await found(live, search, since=EPOCH_MS * 2) == []
        assert await found(live, None, until="2027-01-15T09:30+01:00") == made[:1]
        with pytest.raises(PipoError, match="no time 2027-13-01"):
            await found(live, None, since="2027-13-01")


async def test_what_masking_hides_is_neither_found_nor_previewed(workspace, autojump_clock):
    workspace.define(input=PUSH, secrets=SECRETS, output=to_file())
    async with running(workspace, environ=ENVIRON) as live:
        text = f"key {LONG} pin {SHORT}"
        large, small = await push_each(live, {"a": text, "b": "z" * 9000}, {"a": text})
        for hidden in (LONG, "hunter", SHORT, "w9", "long", "key h"):
            assert await found(live, hidden) == [], hidden
        assert await found(live, "key *** pin") == [small, large]
        page = await live.do("packets", preview=True)
        assert "preview" not in (await live.do("packets"))["packets"][0]
    whole, cut = (packet["preview"] for packet in page["packets"])
    assert whole == '{"a":"key *** pin ***"}'
    assert (cut[:30], cut[-2:], len(cut)) == ('{"a":"key *** pin ***","b":"zz', "z…", 200)


@pytest.fixture
def journal(tmp_path):
    made = MadeJournal(tmp_path / "journal.db")
    with closing(made.db):
        yield made


def test_a_preview_shows_the_data_as_it_came_in(journal):
    journal.packet(data={"n": 2**63 - 1}, payloads=[(0, "z" * 9000)])
    with closing(History(journal.path, mask=str)) as history:
        (packet,) = history.packets(Packets(preview=True))["packets"]
    assert packet["preview"] == '{"n":9223372036854775807}'


def test_withheld_data_is_not_searched(journal):
    journal.packet(data="needle")
    with closing(History(journal.path, mask=str, withheld="why")) as history:
        page = history.packets(Packets(search="needle"))
        (packet,) = history.packets(Packets(preview=True))["packets"]
    assert (page["packets"], page["withheld"], packet["preview"]) == ([], "why", None)


@pytest.mark.parametrize(("budget", "limit"), [(0, 50), (60, 7), (60, 1000)])
def test_pages_give_each_match_once_however_they_end(journal, monkeypatch, budget, limit):
    monkeypatch.setattr(searching, "_BUDGET_S", budget)
    with journal.at_once():
        made = [journal.packet(data="hay" if n % 3 else "needle", at=n) for n in range(400)]
    with closing(History(journal.path, mask=str)) as history:
        pages = [history.packets(Packets(search="needle", limit=limit))]
        while after := pages[-1]["next"]:
            assert pages[-1]["searched_back_to"] == made.index(after)
            pages.append(history.packets(Packets(search="needle", limit=limit, after=after)))
    assert [id for page in pages for id in ids(page)] == made[::3][::-1]
    assert max(len(page["packets"]) for page in pages) == (min(limit, 134) if budget else 1)
    assert pages[-1]["searched_back_to"] is None


def test_a_query_is_cut_short_when_the_time_is_up(journal):
    endless = "with recursive n as (select 1 union all select 1 from n) select count(*) from n"
    with closing(Reader(journal.path)) as reader:
        with pytest.raises(OutOfTime), reader.limited_to(0), reader.reporting():
            reader.db.execute(endless)
        assert reader.ask("last_seq") == [0]
