import json

import httpx
import pytest

from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home
from tests.pipo_connectors.fetching.sites import HOME, moved
from tests.support.web import Reply, in_turn, serving
from tests.support.workspace import until

PAGED = {"items": "data.rows", "next": "data.next"}
SINCE = {"url": HOME + "/?since=${cursor ?? 0}", "cursor": "items[0]", **PAGED}
OTHER = "http://other.test"


def numbered(count):
    def answer(request):
        number = int(request.url.params.get("p", 1))
        if request.url.params.get("since", "0") != "0" or number > count:
            return {"rows": []}
        return {"rows": [number], "next": f"?p={number + 1}" if number < count else None}

    return answer


@pytest.mark.parametrize("back", ["/", "/#top", "/?p=1"])
async def test_pages_that_loop_stop_without_duplicates(web, autojump_clock, back):
    web.pages = {"/": {"rows": [1], "next": "2"}, "/2": {"rows": [2], "next": back}}
    web.poll(**PAGED, emit="all")
    await web.run()
    assert web.sent == [1, 2]
    assert len(web.asked) <= 3


async def test_next_link_reads_the_link_header(web, autojump_clock):
    link = '</a,b>; title="<x>; rel=next"; rel=prev, </2?a=1,2>; REL="last next"'
    web.pages = {"/": httpx.Response(200, json=[1], headers={"link": link}), "/2?a=1,2": [2]}
    web.poll(items="data", next="link")
    await web.run()
    assert (web.sent, web.failures) == ([1, 2], [])


async def test_next_page_counts_until_a_page_is_empty(web, autojump_clock):
    web.pages["/"] = numbered(3)
    web.poll(url=HOME + "/?p=${page}", items="data.rows", next="page")
    await web.run()
    assert (web.sent, web.asked[-1]) == ([1, 2, 3], "/?p=4")


async def test_a_server_that_ignores_the_page_number_is_asked_twice(web, autojump_clock):
    web.pages["/"] = [1]
    web.poll(method="POST", body={"page": "${page}"}, items="data", next="page", emit="all")
    await web.run()
    assert [json.loads(request.content) for request in web.requests] == [{"page": 1}, {"page": 2}]
    assert web.sent == [1]


def test_next_page_needs_a_request_that_uses_it(web):
    web.poll(next="page")
    compiled = compile_file(str(web.workspace.file), home=Home.at(str(web.workspace.home)))
    assert "counts ${page}" in str(compiled.diagnostics)


@pytest.mark.parametrize(
    "paging", [{}, {"url": SINCE["url"] + "&p=${page}", "next": "page"}], ids=["url", "page"]
)
async def test_a_fetch_at_its_cap_carries_on_before_the_cursor_moves(web, autojump_clock, paging):
    web.pages["/"] = numbered(12)
    web.poll(**SINCE | paging)
    await web.run()
    assert web.sent == list(range(1, 11))
    await web.run(120)
    assert web.sent == list(range(1, 13))
    assert web.asked[10].endswith("p=11")
    assert web.asked[-1].startswith("/?since=12")


async def test_without_a_cursor_the_cap_is_logged_and_each_fetch_begins_at_the_top(
    web, autojump_clock
):
    web.pages["/"] = numbered(5)
    web.poll(**PAGED, max_pages=2)
    await web.run(70)
    assert web.asked == ["/", "/?p=2"] * 2
    assert web.workspace.log().count("later pages are not read") == 1


@pytest.mark.parametrize(("status", "again"), [(502, []), (410, ["/?since=0"])])
async def test_a_failed_page_is_asked_again_or_if_it_is_gone_those_before_it(
    web, autojump_clock, status, again
):
    web.pages = {"/": numbered(2), "/?p=2": in_turn(httpx.Response(status), {"rows": [2]})}
    web.poll(**SINCE)
    await web.run(70)
    assert web.asked == ["/?since=0", "/?p=2", *again, "/?p=2", "/?since=2"]
    assert web.sent == [1, 2]


async def test_backfill_off_also_covers_the_pages_beyond_the_cap(web, autojump_clock):
    web.pages = {"/": numbered(3), "/?since=3": {"rows": [4]}}
    web.poll(**SINCE, max_pages=2, backfill=False)
    await web.run(130)
    assert web.sent == [4]


async def test_an_unchanged_first_page_does_not_hide_the_later_ones(web, autojump_clock):
    first = httpx.Response(200, json={"rows": [1], "next": "2"}, headers={"etag": "x"})
    web.pages["/"] = in_turn(first, httpx.Response(304))
    web.pages["/2"] = in_turn({"rows": [2]}, {"rows": [2, 3]})
    web.poll(**PAGED)
    await web.run(70)
    assert web.sent == [1, 2, 3]
    assert ["if-none-match" in each.headers for each in web.requests] == [False, False, True, False]


@pytest.mark.parametrize("leaving", [{"rows": [2], "next": OTHER + "/3"}, moved(OTHER + "/3")])
class TestAnotherOrigin:
    @pytest.fixture(autouse=True)
    def pages(self, web, leaving):
        web.pages = {
            "/": {"rows": [1], "next": "/2"},
            "/2": leaving,
            OTHER + "/3": {"rows": [3], "next": HOME + "/4"},
            "/4": {"rows": [4]},
        }

    async def test_is_not_called_unless_it_is_listed(self, web, autojump_clock):
        web.poll(**PAGED)
        await web.run(0.5)
        assert web.asked == ["/", "/2"]
        assert (web.sent[0], len(web.failures)) == (1, 1)
        assert OTHER in web.workspace.log()

    @pytest.mark.parametrize(
        "login",
        [{"auth": {"basic": {"username": "u", "password": "p"}}}, {"url": "http://u:p@site.test/"}],
    )
    async def test_gets_no_credentials_and_cannot_direct_them(self, web, autojump_clock, login):
        web.poll(**PAGED, **login, follow=[OTHER], headers={"X-Key": "k"})
        await web.run()
        got = [
            (each.headers.get("authorization"), each.headers.get("x-key")) for each in web.requests
        ]
        assert got == [("Basic dTpw", "k")] * 2 + [(None, None)] * 2
        assert web.sent[-2:] == [3, 4]


async def test_a_real_server_is_polled_with_a_form_and_an_oauth2_token(workspace):
    def answer(request):
        if request.target == "/token":
            return Reply(200, {"access_token": "granted", "token_type": "bearer"})
        return Reply(200, [{"n": 1}] if request.body == b"page=1" else [])

    async with serving(answer) as server:
        oauth2 = {"token_url": server.url + "/token", "client_id": "c", "client_secret": "s"}
        settings = {"url": server.url + "/rows", "every": "1h", "items": "data", "next": "page"}
        settings |= {"method": "POST", "form": {"page": "${page}"}, "auth": {"oauth2": oauth2}}
        workspace.define(input={"via": "poll", "with": settings})
        async with workspace.running():
            _, *pages = await server.received(3)
            await until(lambda: workspace.states() == ["delivered"])
    assert [page.headers["authorization"] for page in pages] == ["Bearer granted"] * 2
    assert pages[0].headers["user-agent"].startswith("pipo/")
