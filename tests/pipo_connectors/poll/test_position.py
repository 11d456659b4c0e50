import httpx
import pytest
import trio

from tests.pipo_connectors.fetching.sites import HOME, html
from tests.support.web import in_turn

PAGES = {"url": HOME + "/?s=${cursor ?? 0}&p=${page}", "next": "page", "cursor": "data.c"}
MAINTENANCE = html(text="<h1>Maintenance</h1>")


def rows(request):
    since, page = (int(request.url.params[name]) for name in "sp")
    return {"rows": [n for n in (1, 2, 3) if n > since][page - 1 : page], "c": 3}


def feed(*ids):
    items = "".join(f"<item><guid>{id}</guid></item>" for id in ids)
    return httpx.Response(200, text=f"<rss><channel>{items}</channel></rss>")


@pytest.mark.parametrize("odd", [MAINTENANCE, httpx.Response(200, text="busy")])
@pytest.mark.parametrize("items", ["data.rows", "data.rows ?? []"])
async def test_the_cursor_never_moves_past_a_page_of_another_kind(web, autojump_clock, odd, items):
    web.pages = {"/": rows, "/?s=0&p=2": in_turn(odd, {"rows": [2]})}
    web.poll(**PAGES, items=items)
    await web.run()
    assert (web.sent, len(web.failures)) == ([1, 2, 3], 1)


async def test_a_listed_404_page_still_ends_the_list(web, autojump_clock):
    web.pages = {"/": rows, "/?s=0&p=4": httpx.Response(404, html="<p>no")}
    web.poll(**PAGES, items="data.rows", success=[200, 404])
    await web.run(70)
    assert (web.sent, web.failures, web.asked[-1]) == ([1, 2, 3], [], "/?s=3&p=1")


async def test_items_may_pick_a_list_from_a_page(web, autojump_clock):
    web.pages["/"] = html("/a")
    web.poll(items="data.links")
    await web.run()
    assert web.sent == [HOME + "/a"]


@pytest.mark.parametrize("items", ["data", "data.rows"])
async def test_a_maintenance_page_is_no_baseline(web, autojump_clock, items):
    answers = [each if items == "data" else {"rows": each} for each in ([1], [1, 2])]
    web.pages["/"] = in_turn(MAINTENANCE, *answers)
    web.poll(items=items, backfill=False)
    await web.run(70)
    assert web.sent == [2]


async def test_a_maintenance_page_is_neither_baseline_nor_entry_of_a_feed(web, autojump_clock):
    web.pages["/"] = in_turn(MAINTENANCE, feed("a"), MAINTENANCE, feed("a", "b"))
    web.poll(backfill=False)
    await web.run(130)
    assert web.sources == ["b"]


@pytest.mark.parametrize(("backfill", "expected"), [(True, [1, 2, 3]), (False, [])])
async def test_a_typo_in_items_is_told_and_moves_nothing(web, autojump_clock, backfill, expected):
    web.pages["/"] = rows
    web.poll(**PAGES, items="data.rosw", backfill=backfill)
    await web.run()
    assert web.asked == ["/?s=0&p=1"]
    assert "data.rosw" in web.failures[0]
    web.poll(**PAGES, items="data.rows", backfill=backfill)
    await web.run(70)
    assert (web.sent, web.asked[1]) == (expected, "/?s=0&p=1")


async def test_a_list_that_is_left_out_is_none_and_is_told_once(web, autojump_clock):
    web.pages["/"] = in_turn({}, {}, {"rows": [1]})
    web.poll(items="data.rows", backfill=False)
    await web.run(130)
    assert (web.sent, web.workspace.log().count("has not matched")) == ([1], 1)


async def test_an_empty_body_ends_counted_pages(web, autojump_clock):
    web.pages = {"/": rows, "/?s=0&p=4": httpx.Response(200)}
    web.poll(**PAGES, items="data.rows")
    await web.run(70)
    assert (web.sent, web.failures, web.asked[-1]) == ([1, 2, 3], [], "/?s=3&p=1")


@pytest.mark.parametrize(
    ("items", "answers", "first"),
    [
        ("data.links", [html(text="none"), html("/a")], HOME + "/a"),
        ("data.rows", [httpx.Response(200), {"rows": [1]}], 1),
        ("data.rows", [{"fields": ["id"]}, {"fields": ["id"], "rows": [1]}], 1),
    ],
)
async def test_the_first_item_after_an_empty_start_is_sent(
    web, autojump_clock, items, answers, first
):
    web.pages["/"] = in_turn(*answers)
    web.poll(items=items, backfill=False)
    await web.run(130)
    assert web.sent == [first]


async def test_no_304_hides_a_new_link_to_a_next_page(web, autojump_clock):
    def first(request):
        if "if-none-match" in request.headers:
            return httpx.Response(304)
        link = {"link": "</2>; rel=next"} if len(web.requests) > 1 else {}
        return httpx.Response(200, json=[1], headers={"etag": "x", **link})

    web.pages = {"/": first, "/2": [2]}
    web.poll(items="data", next="link")
    await web.run(70)
    assert web.sent == [1, 2]


@pytest.mark.parametrize(
    ("url", "values", "is_new"),
    [
        ("${env.V}?", [HOME + "/a", HOME + "/b"], True),
        ("${env.V + '?k=' + secrets.k}", [HOME + "/a", HOME + "/b"], True),
        ("${secrets.v}?", [HOME + "/a", "http://other.test/a"], True),
        ("${secrets.v}", [HOME + "/a?k=first", HOME + "/a?k=second"], False),
        (HOME + "/a?k=${secrets.v}", ["first-secret", "second-secret"], False),
    ],
)
async def test_the_position_follows_env_and_host_but_no_secret(
    web, autojump_clock, url, values, is_new
):
    web.pages = dict.fromkeys(["/a", "/b", "http://other.test/a"], (1,))
    keys = {"env": ["V"], "secrets": {"v": "env:S", "k": "env:K"}}
    web.poll(keys, url=url + "&s=${cursor ?? 0}", items="data", cursor="7")
    for value in values:
        secret = value if "secrets.v" in url else "unused"
        await web.run(50, environ={"V": value, "S": secret, "K": "sesame"})
    assert web.sent == ([1, 1] if is_new else [1])
    assert web.asked[-1].endswith("s=0" if is_new else "s=7")


async def test_cron_takes_its_whole_baseline_at_the_first_start_only(web, autojump_clock):
    web.pages = {"/": rows, "/?s=3&p=1": {"rows": [4]}}
    web.poll(**PAGES, items="data.rows", every=None, cron="0 * * * *", backfill=False, max_pages=2)
    await web.run()
    assert len(web.asked) == 4
    async with web.running():
        await trio.sleep(10)
        assert len(web.asked) == 4
        await trio.sleep(3600)
    assert web.sent == [4]


async def test_no_key_is_kept_as_it_is(web, autojump_clock):
    web.pages["/"] = ["ann@example.com"]
    web.poll(items="data", key="item")
    await web.run()
    marks = str(web.workspace.query("select * from marks", db=web.workspace.journal))
    assert "seen" in marks
    assert "ann@" not in marks
