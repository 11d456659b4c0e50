import json

import pytest

from pipo_connectors.capabilities.web import Answer, Request
from pipo_connectors.failures import StepError
from pipo_connectors.poll.answers import read_answer

URL = "https://a.test/feeds/all"
RSS = """<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>News</title><link>https://a.test/</link><item><guid isPermaLink="false">7</guid>
<title>Tea &amp; café</title><link>/7</link><author>Ann</author><description>Short</description>
<pubDate>Sat, 02 Jan 2027 10:00:00 +0100</pubDate>
<content:encoded><![CDATA[<p>Long</p>]]></content:encoded></item></channel></rss>"""
ATOM = """<?xml version="1.0"?><!-- a --><feed xmlns="http://www.w3.org/2005/Atom">
<title>News</title><link rel="self" href="/feed"/><link href="https://a.test/"/><entry><id>7</id>
<title type="html">Tea &amp;amp; café</title><link href="/7"/><summary>Short</summary>
<author><name>Ann</name><email>ann@a.test</email></author>
<published>2027-01-02T10:00:00+01:00</published>
<content type="html">&lt;p>Long&lt;/p></content></entry></feed>"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:dcterms="http://purl.org/dc/terms/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><title>News</title><link>https://a.test/</link></channel><item rdf:about="7">
<title>Tea &amp; café</title><link>https://a.test/7</link><description>Short</description>
<dc:creator>Ann</dc:creator><dcterms:issued>2027-01-02T09:00:00Z</dcterms:issued>
<content:encoded>&lt;p>Long&lt;/p></content:encoded></item></rdf:RDF>"""
ITEM = {
    "id": 7,
    "title": "Tea & café",
    "url": "/7",
    "summary": "Short",
    "content_html": "<p>Long</p>",
    "date_published": "2027-01-02T10:00:00+01:00",
    "date_modified": "soon",
}
JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "title": "News",
    "home_page_url": "https://a.test/",
    "authors": [{"name": "Ann"}],
    "items": [ITEM, "junk"],
}


def read(body, content_type="text/plain", parse="auto", status=200):
    raw = body.encode() if isinstance(body, str) else body
    request = Request(url=URL, timeout=1, max_body=1)
    answer = Answer(request, status, URL, {"content-type": content_type}, raw)
    return read_answer(answer, parse, None)


def rss(*items, prolog=""):
    return f"{prolog}<rss><channel>{''.join(f'<item>{i}</item>' for i in items)}</channel></rss>"


def fields(name, body, content_type="text/xml"):
    return [entry[name] for entry in read(body, content_type).data["entries"]]


@pytest.mark.parametrize("parse", ["auto", "feed"])
@pytest.mark.parametrize("feed", [RSS, ATOM, RDF, json.dumps(JSON_FEED)], ids=range(4))
def test_every_kind_of_feed_has_one_shape(feed, parse):
    about = {"title": "News", "link": "https://a.test/"}
    entry = {
        "id": "7",
        "title": "Tea & café",
        "link": "https://a.test/7",
        "published": "2027-01-02T09:00:00.000Z",
        "updated": None,
        "summary": "Short",
        "content": "<p>Long</p>",
        "author": "Ann",
        "feed": about,
    }
    assert read(feed, parse=parse) == ("feed", about | {"entries": [entry]})


def test_an_id_falls_back_to_the_link_and_then_to_a_hash():
    feed = rss("<guid>9</guid>", "<link>http://b.test/</link>", "<title>a</title>", "<title/>")
    first, second, third, fourth = fields("id", feed)
    assert (first, second, len(third)) == ("9", "http://b.test/", 24)
    assert third != fourth
    assert fields("link", feed) == [None, "http://b.test/", None, None]


def test_content_is_not_also_the_summary():
    assert fields("summary", ATOM.replace("<summary>Short</summary>", "")) == [None]


@pytest.mark.parametrize("content_type", ["text/xml", "application/rss+xml; charset=utf-8"])
def test_latin_1_may_be_declared_only_in_the_xml(content_type):
    feed = rss("<title>café</title>", prolog='<?xml version="1.0" encoding="ISO-8859-1"?>')
    assert fields("title", feed.encode("latin-1"), content_type) == ["café"]


@pytest.mark.parametrize("prolog", ["", '<?xml version="1.0"?>'])
def test_one_bad_byte_costs_one_character(prolog):
    feed = rss("<title>a_b</title>", "<title>café</title>", prolog=prolog).encode()
    assert fields("title", feed.replace(b"_", b"\xff")) == ["a\ufffdb", "café"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_decides(encoding):
    assert fields("title", RSS.encode(encoding)) == ["Tea & café"]
    assert fields("title", json.dumps(JSON_FEED).encode(encoding)) == ["Tea & café"]


def test_sloppy_xml_keeps_its_entries():
    titles = ["R & D", "a&nbsp;b", "&#xD83C;&#99999999999;", "&#233;"]
    feed = rss(*(f"<title>{title}</title>" for title in titles), prolog="\n\n")
    assert fields("title", feed) == ["R & D", "a\xa0b", "\ufffd\ufffd", "é"]


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (file := tmp_path / "private").write_text("private")
    prolog = f"""<!DOCTYPE rss [<!ENTITY a "private"><!ENTITY b "&a;&a;">
    <!ENTITY c SYSTEM "{file.as_uri()}">]>"""
    (title,) = fields("title", rss("<title>&a;&b;&c;</title>", prolog=prolog))
    assert "private" not in title


def test_an_answer_that_names_a_file_does_not_open_it(tmp_path):
    (file := tmp_path / "feed.xml").write_text(RSS)
    with pytest.raises(StepError, match="not RSS"):
        read(str(file), parse="feed")


@pytest.mark.parametrize(
    ("body", "parse", "why"),
    [
        (RSS[:-60], "auto", "cut short"),
        ("<html><p>Sign in", "feed", "not RSS"),
        ('{"items": []}', "feed", "not RSS"),
        ("", "feed", "not RSS"),
        ('{"a": NaN}', "json", "JSON"),
    ],
)
def test_what_is_not_as_asked_is_an_error(body, parse, why):
    with pytest.raises(StepError, match=why):
        read(body, parse=parse)


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        ('{"id": 9007199254740993}', "application/vnd.x+json", ("json", {"id": 2**53 + 1})),
        ('{"id": 1}', "text/plain", ("text", '{"id": 1}')),
        ("{see jsonfeed.org}", "text/plain", ("text", "{see jsonfeed.org}")),
        ("<feedback/>", "text/xml", ("text", "<feedback/>")),
    ],
)
def test_auto_goes_by_the_content_type(body, content_type, expected):
    assert read(body, content_type) == expected
