import httpx
import pytest
import trio

from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home
from tests.pipo_connectors.fetching.sites import HOME, html, moved
from tests.support.web import in_turn

OTHER = "http://other.test"


def paths(web):
    return [page["url"].removeprefix(HOME) for page in web.sent]


def robots(text):
    return httpx.Response(200, text=text)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "/ /a /b /a/1 /b/1 /deep"),
        ({"depth": 1}, "/ /a /b"),
        ({"depth": 0}, "/"),
        ({"max_pages": 4}, "/ /a /b /a/1"),
        ({"within": HOME + "/a"}, "/ /a /a/1"),
        ({"exclude": ["/a$", r"\d"]}, "/ /b"),
        ({"start": [HOME + "/b", HOME + "/deep", HOME + "/b#x"]}, "/b /deep /b/1 /deeper"),
    ],
)
async def test_links_are_followed_breadth_first_within_the_limits(
    web, autojump_clock, settings, expected
):
    web.pages = {
        "/": html("a", "file", "gone", "b#x", "b", OTHER, "http://site.test.other.test/"),
        "/a": html("/a/1", "/"),
        "/b": html("/b/1"),
        "/a/1": html("/deep"),
        "/b/1": html(),
        "/deep": html("/deeper"),
        "/deeper": html(),
        "/file": {"not": "html"},
    }
    web.crawl(**settings)
    await web.run(20)
    assert paths(web) == expected.split()
    assert len(set(web.asked)) == len(web.asked)
    assert all(target.startswith("/") for target in web.asked)


async def test_a_page_is_a_packet_under_its_address_after_redirects(web, autojump_clock):
    web.pages = {"/": html("old", "new"), "/old": moved("/new")}
    web.pages["/new"] = html(text="<title>T</title>no<main>yes</main>")
    web.crawl(select="main")
    await web.run()
    page = {"status": 200, "title": "T", "text": "yes", "links": [], "html": "<main>yes</main>"}
    assert web.sent[1:] == [{"url": HOME + "/new", **page, "depth": 1}]
    assert web.sources[1] == HOME + "/new"


@pytest.mark.parametrize("target", [OTHER + "/", "/out", "/in/%2e%2e/out", "/in/no", "/in/skip"])
async def test_neither_a_link_nor_a_redirect_leads_where_the_crawl_may_not_go(
    web, autojump_clock, target
):
    web.pages = {"/in/": html("go", target), "/in/go": moved(target)}
    web.pages["/robots.txt"] = robots("User-agent: *\nDisallow: /in/no")
    web.crawl(start=HOME + "/in/", within=HOME + "/in/", exclude=["skip"])
    await web.run()
    assert web.asked == ["/robots.txt", "/in/", "/in/go"]


async def test_headers_and_auth_go_only_to_the_origins_of_start(web, autojump_clock):
    web.pages = {"/": html("go", OTHER + "/b"), "/go": moved(OTHER + "/a")}
    auth = {"basic": {"username": "u", "password": "p"}}
    web.crawl(within=[HOME, OTHER], headers={"X-Key": "k"}, auth=auth)
    await web.run()
    got = {
        (r.url.host, r.headers.get("x-key"), r.headers.get("authorization")) for r in web.requests
    }
    assert got == {("site.test", "k", "Basic dTpw"), ("other.test", None, None)}
    assert web.asked[-3:] == [OTHER + "/robots.txt", OTHER + "/a", OTHER + "/b"]


@pytest.mark.parametrize(("emit", "expected"), [("changed", "/ /a /a"), ("all", "/ /a " * 3)])
async def test_later_crawls_send_what_changed(web, autojump_clock, emit, expected):
    versions = (html(text=text) for text in ("1", "1<script>nonce</script>", "2"))
    web.pages = {"/": html("a"), "/a": in_turn(*versions)}
    web.crawl(every="1m", emit=emit)
    await web.run(70)
    await web.run(70)
    assert paths(web) == expected.split()
    assert web.times == [0, 1, 2, 62, 63, 64, 124, 125, 126]


async def test_a_crawl_that_a_stop_cut_short_is_made_at_the_next_start(web, autojump_clock):
    web.pages = {"/": html("a"), "/a": html()}
    web.crawl(every=None, cron="0 3 * * *")
    async with web.running() as live:
        await live.do("trigger")
        await trio.sleep(1.5)
    assert paths(web) == ["/"]
    await web.run()
    await web.run()
    assert (paths(web), web.asked.count("/a")) == (["/", "/a"], 1)


async def test_a_crawl_that_finds_no_room_is_made_again_a_minute_later(web, autojump_clock):
    web.pages = {"/": html("a"), "/a": html()}
    web.crawl({"buffer": {"max": 1}})
    async with web.running() as live:
        await live.do("pause")
        await trio.sleep(30)
        await live.do("resume")
        await trio.sleep(40)
    assert (paths(web), web.times) == (["/", "/a"], [0, 1, 2, 62, 63, 64])


async def test_a_broken_page_does_not_stop_those_after_it(web, autojump_clock):
    web.pages = {"/": html("big", "tangled", "500", "loop", "ok"), "/ok": html()}
    web.pages |= {"/big": html(text="x" * 600_000), "/tangled": html(text="<div>" * 100_000)}
    web.pages |= {"/500": httpx.Response(500), "/loop": lambda r: moved(f"?{len(web.asked)}")}
    web.crawl(max_body=550_000, delay="0s")
    await web.run()
    assert (paths(web), web.failures) == (["/", "/ok"], [])
    assert web.workspace.log().count("hint:") == 4


@pytest.mark.parametrize(
    ("header", "wait"), [({"retry-after": "7"}, 7), ({"retry-after": "999"}, 300), ({}, 1)]
)
async def test_a_busy_page_is_waited_for_once(web, autojump_clock, header, wait):
    web.pages = {"/": html("a", "b"), "/a": httpx.Response(429, headers=header), "/b": html()}
    web.crawl(delay="0s", robots=False)
    await web.run(wait + 1)
    assert list(zip(web.asked, web.times, strict=True))[1:] == [
        ("/a", 0),
        ("/a", wait),
        ("/b", wait),
    ]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("\ufeffUser-agent: *\r\nDisallow: /a\r\nAllow: /a/ok", "/ /a/ok /b.htm /b.html"),
        ("User-agent: *\nDisallow: /\n\nUser-agent: Pipo\nDisallow: /*.htm$", "/ /a /a/ok /b.html"),
        ("User-agent: pip\nDisallow: /", "/ /a /a/ok /b.htm /b.html"),
        ("User-agent: *\nDisallow: /", ""),
    ],
)
async def test_robots_txt_is_obeyed(web, autojump_clock, rules, expected):
    links = ["/a", "/a/ok", "/b.htm", "/b.html"]
    web.pages = {path: html(*links) for path in ["/", *links]}
    web.pages |= {"/robots.txt": moved("/rules"), "/rules": robots(rules)}
    web.crawl()
    await web.run()
    assert web.asked[2:] == paths(web) == expected.split()


async def test_crawl_delay_raises_the_delay(web, autojump_clock):
    web.pages = {"/robots.txt": robots("User-agent: *\nCrawl-delay: 2.5"), "/": html("a")}
    web.crawl()
    await web.run()
    assert web.times == [0, 2.5, 5]


@pytest.mark.parametrize("trouble", [httpx.Response(500), moved(OTHER + "/robots.txt")])
async def test_nothing_is_crawled_until_robots_txt_can_be_read(web, autojump_clock, trouble):
    web.pages = {"/robots.txt": in_turn(trouble, trouble, httpx.Response(403)), "/": html()}
    web.crawl()
    await web.run()
    assert web.asked == ["/robots.txt"] * 3 + ["/"]
    assert ["robots.txt cannot be read" in failure for failure in web.failures] == [True, True]


async def test_what_is_not_html_is_not_downloaded(web, autojump_clock):
    web.pages = {"/": html("film"), "/film": httpx.Response(200, content=bytes(9_000))}
    web.crawl(max_body=1_000)
    await web.run()
    assert web.asked[-1] == "/film"
    assert "hint:" not in web.workspace.log()


def test_a_bad_pattern_is_a_check_error(web):
    web.crawl(exclude=["("])
    compiled = compile_file(str(web.workspace.file), home=Home.at(str(web.workspace.home)))
    assert "P002" in str(compiled.diagnostics)


async def test_a_new_secret_repeats_no_page_but_a_new_env_begins_anew(web, autojump_clock):
    web.pages = {"/": lambda request: html(f"/a?{request.url.query.decode()}"), "/a": html()}
    keys = {"env": ["V"], "secrets": {"k": "env:K"}}
    web.crawl(keys, start=HOME + "/?k=${secrets.k}&v=${env.V}")
    for secret, value, total in [("first é key", "1", 2), ("second-key", "1", 2), ("k3", "2", 4)]:
        await web.run(3000, environ={"K": secret, "V": value})
        assert len(web.sent) == total
    assert "/a?k=second-key&v=1" in web.asked
