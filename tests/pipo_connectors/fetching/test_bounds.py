"""How many links are read and tracked, and documents that would grow as they are read."""

import json
import re

import pytest

from pipo_connectors.capabilities.web import Answer, Request
from pipo_connectors.crawl import walk
from pipo_connectors.fetching import pages
from pipo_connectors.poll.answers import read_answer
from pipo_lang.errors import PipoError
from tests.pipo_connectors.fetching.sites import HOME, Sites, html

LONG = "x" * 60_000  # 559 of these are within 32 Mi characters


def read(body):
    content_type = "application/json" if body.startswith("{") else "text/html"
    request = Request(url=HOME, timeout=1, max_body=1)
    answer = Answer(request, 200, HOME, {"content-type": content_type}, body.encode())
    return read_answer(answer, "auto", None).data


def json_feed(count, **about):
    items = [{"id": n} for n in range(count)]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items, **about})


def atom(count, attributes="", title="T"):
    entries = "".join(f'<entry><link href="{n}"/></entry>' for n in range(count))
    start = f'<feed xmlns="http://www.w3.org/2005/Atom" {attributes}>'
    return f"{start}<title>{title}</title>{entries}</feed>"


BASED = atom(560, f'xml:base="{HOME}/{LONG}/"')


@pytest.mark.parametrize(
    "body",
    [
        html(*range(560), text=f'<base href="/{LONG}/">').text,
        json_feed(560, title=LONG),
        json_feed(560, home_page_url=f"/{LONG}"),
        json_feed(560, authors=[{"name": LONG}]),
        atom(560, title=LONG),
        BASED,
        BASED.replace("entry", "ENTRY").replace("link", "LINK").replace("base", "BASE"),
        re.sub("(</?)", r"\1a:", BASED).replace("xmlns", "xmlns:a"),
    ],
    ids=["base", "title", "link", "author", "xml-title", "xml-base", "capitals", "prefixes"],
)
def test_a_long_text_that_every_part_would_repeat_is_refused(body):
    with pytest.raises(PipoError, match="would repeat 60,0"):
        read(body)


def test_a_feed_just_within_that_limit_is_read_whole():
    entries = read(json_feed(559, title=LONG))["entries"]
    assert [entry["feed"]["title"] for entry in entries] == [LONG] * 559


@pytest.mark.parametrize("count", [3, 4])
def test_only_the_first_links_of_a_page_are_read(monkeypatch, count):
    monkeypatch.setattr(pages, "_MOST_LINKS", 3)
    assert read(html(0, *range(count)).text)["links"] == [f"{HOME}/{n}" for n in range(3)]


@pytest.mark.parametrize(("links", "is_cut"), [(11, False), (12, True)])
async def test_a_crawl_says_when_it_has_too_many_addresses(
    workspace, autojump_clock, monkeypatch, links, is_cut
):
    monkeypatch.setattr(walk, "_SPARE_ADDRESSES", 2)
    web = Sites(workspace)
    web.pages = {"/": html(*range(links))}
    web.crawl(max_pages=2, robots=False)
    await web.run(30)
    assert web.asked == ["/", *(f"/{n}" for n in range(11))]
    assert ("links are left" in workspace.log()) == is_cut
