import gc
import hashlib
import os
import tracemalloc
from itertools import count

import httpx
import pytest
import trio

from pipo_lang.errors import PipoError
from tests.pipo_connectors.fetching.sites import HOME, html
from tests.support.web import in_turn

POLLS = int(os.environ.get("PIPO_TEST_POLLS", "250"))
BY_ID = {"items": "data", "key": "item.id"}
A1, A2, B1 = {"id": "a", "v": 1}, {"id": "a", "v": 2}, {"id": "b", "v": 1}


async def test_a_whole_answer_is_sent_whenever_it_changes_under_the_url_as_written(
    web, autojump_clock
):
    web.pages["/"] = in_turn([1], [1], [2], [1])
    web.poll({"secrets": {"k": "env:K"}}, url=(url := HOME + "/?k=${secrets.k}"))
    await web.run(250, environ={"K": "sesame"})
    assert web.sent == [[1], [2], [1]]
    assert (web.asked[0], web.sources) == ("/?k=sesame", [url] * 3)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [A1, B1]),
        ({"emit": "changed"}, [A1, B1, A2]),
        ({"emit": "all"}, [A1, B1, A2, B1, A2]),
        ({"cursor": "len(items)"}, [A1, B1, A2]),
        ({"backfill": False}, [B1]),
        ({"backfill": False, "emit": "all"}, [B1, A2, B1, A2]),
    ],
)
async def test_what_is_emitted(web, autojump_clock, settings, expected):
    web.pages["/"] = in_turn([A1], [B1, A2])
    web.poll(**BY_ID, **settings)
    await web.run(130)
    assert web.sent == expected


async def test_a_first_fetch_that_fails_or_finds_nothing_does_not_spoil_backfill(
    web, autojump_clock
):
    web.pages["/"] = in_turn(httpx.Response(500), [], [A1])
    web.poll(**BY_ID, backfill=False)
    await web.run(10)
    await web.run(70)
    assert web.sent == [A1]


@pytest.mark.parametrize("emit", [None, "changed"])
async def test_feed_entries_arrive_once_whatever_their_order(web, autojump_clock, emit):
    def feed(*entries):
        items = (f"<item><guid>{id}</guid><title>{title}</title></item>" for id, title in entries)
        return httpx.Response(200, text=f"<rss><channel>{''.join(items)}</channel></rss>")

    web.pages["/"] = in_turn(feed("ax", "bx", "ay"), feed("cx", "bx", "ax", "ay"))
    web.poll(emit=emit)
    await web.run(130)
    assert [entry["id"] for entry in web.sent] == web.sources == ["a", "b", "c"]


async def test_behind_a_cursor_each_version_of_an_item_arrives_once(web, autojump_clock):
    web.pages["/"] = [A1, B1, A1, A2]
    web.poll(**BY_ID, cursor="1")
    await web.run(130)
    assert web.sent == [A1, B1, A2]


async def test_an_element_without_a_key_is_known_by_its_content(web, autojump_clock):
    web.pages["/"] = [{"at": "junk"}, {}, {"at": 1000}]
    web.poll(items="data", key="item.at && iso(item.at)")
    await web.run(70)
    digests = [hashlib.sha256(text).hexdigest()[:24] for text in (b'{"at":"junk"}', b"{}")]
    assert web.sources == [*digests, "1970-01-01T00:00:01.000Z"]
    assert "with.key" in web.workspace.log()


async def test_items_may_give_one_value_or_none(web, autojump_clock):
    web.pages["/"] = in_turn({}, {"x": None}, httpx.Response(204), {"x": 0})
    web.poll(items="data.x", parse="json")
    await web.run(190)
    assert (web.sent, web.failures) == ([0], [])


async def test_only_keys_that_stopped_appearing_are_forgotten_oldest_first(web, autojump_clock):
    web.pages["/"] = in_turn(*map(list, ["zcb", "za", "za", "zd", "zabcd"]))
    web.poll(items="data", key="item", remember=4)
    await web.run(130)
    await web.run(250)
    assert "".join(web.sent) == "zcbadb"


async def test_an_answer_longer_than_remember_is_not_repeated(web, autojump_clock):
    web.pages["/"] = list(range(9))
    web.poll(items="data", remember=2)
    await web.run(130)
    assert web.sent == list(range(9))


async def test_a_selection_ignores_the_rest_of_its_page(web, autojump_clock):
    prices = [("/ad1", "<b>3</b>"), ("/ad2", "<b>3</b>"), ("/ad3", "<b>4</b>")]
    web.pages["/"] = in_turn(*(html(link, text=text) for link, text in prices))
    web.poll(select="b")
    await web.run(130)
    assert [page["text"] for page in web.sent] == ["3", "4"]


@pytest.mark.parametrize("setting", [{"select": "a["}, {"success": ["fine"]}])
async def test_a_setting_that_cannot_work_refuses_the_start(web, autojump_clock, setting):
    web.poll(**setting)
    with pytest.raises(PipoError, match=f"with.{next(iter(setting))}"):
        await web.run()


@pytest.mark.parametrize("emit", ["new", "all"])
async def test_what_found_no_room_arrives_later_and_no_304_hides_it(web, autojump_clock, emit):
    def answer(request):
        if request.headers.get("if-none-match") == '"v"':
            return httpx.Response(304)
        return httpx.Response(200, json=[1, 2, 3, 4, 5], headers={"etag": '"v"'})

    web.poll({"buffer": {"max": 2}}, items="data", emit=emit)
    web.pages["/"] = in_turn([])
    async with web.running() as live:
        await live.do("pause")
        web.pages["/"] = answer
        await trio.sleep(62)
        assert len(web.workspace.units()) == 2
        await live.do("resume")
        await trio.sleep(5)
        assert web.sent == [1, 2, 3, 4, 5]
        await trio.sleep(60)
    assert web.sent == [1, 2, 3, 4, 5]
    assert web.requests[-1].headers["if-none-match"] == '"v"'


async def test_memory_and_kept_keys_stay_flat_over_many_fetches(web, autojump_clock):
    numbers = count()

    def answer(request):
        web.requests.clear()
        web.times.clear()
        return [next(numbers) for _ in range(20)]

    web.pages["/"] = answer
    input = {"url": HOME + "/", "every": "10ms", "items": "data", "remember": 50}
    web.workspace.define(input={"via": "poll", "with": input, "filter": "false"})
    async with web.running():
        tracemalloc.start()
        try:
            sizes = []
            for seconds in (0.5, POLLS / 100 - 0.5):
                await trio.sleep(seconds)
                gc.collect()
                sizes.append(tracemalloc.get_traced_memory()[0])
        finally:
            tracemalloc.stop()
    assert next(numbers) >= 20 * POLLS
    assert sizes[1] - sizes[0] < 100_000
    assert len(web.workspace.query("select * from marks", db=web.workspace.journal)) < 80
