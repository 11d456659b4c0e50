import pytest

from pipo_connectors.capabilities.web import Answer, Request
from pipo_connectors.fetching.addresses import address_of
from pipo_connectors.fetching.pages import read_page
from pipo_connectors.formats.errors import FormatError

URL = "https://a.test/docs/page"


def read(body, select=None, content_type="text/html"):
    request = Request(url=URL, timeout=1, max_body=1)
    raw = body.encode() if isinstance(body, str) else body
    return read_page(Answer(request, 200, URL, {"content-type": content_type}, raw), select)


def test_a_page_is_its_title_its_visible_lines_and_its_links():
    page = read(
        """<title> A\n page </title><base href="/v2/"><style>p{}</style>
        <h1>Big <b>ne</b>ws</h1><!-- no --><script>no()</script><p>one\n two<br>three</p>
        <svg><title>no</title></svg><template>no</template><noscript>no</noscript>
        <table><tr><td>a<td>b</table><a href="x#top"></a><a href=" x "></a><a name="y"></a>
        <a href="mailto:a@b.test"></a><a href="http://a.test:x/"></a><area href="//B.test:443">"""
    )
    assert page == {
        "url": URL,
        "status": 200,
        "title": "A page",
        "text": "Big news\none two\nthree\na\nb",
        "links": ["https://a.test/v2/x", "https://b.test/"],
        "html": None,
    }


def test_select_narrows_text_and_html_but_not_links():
    page = read("<p>a</p><div><a href=/x>b</a></div><p class=c>c</p>", "p, .c")
    assert (page["text"], page["html"]) == ("a\n\nc", '<p>a</p>\n<p class="c">c</p>')
    assert (page["title"], page["links"]) == ("", ["https://a.test/x"])
    assert read("<p>a", "h1")["html"] == ""


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<meta charset=koi8-r>да".encode("koi8-r"), "text/html", "да"),
        ("<meta charset=koi8-r>да".encode(), "text/html; charset=utf-8", "да"),
        ("café €".encode("cp1252"), "text/html", "café €"),
        ("café".encode("utf-16"), "text/html; charset=nonsense", "café"),
        (b"caf\xc3\xa9 \xff", "text/html; charset=utf-8", "café \ufffd"),
        (b"", "text/html", ""),
    ],
)
def test_encodings(body, content_type, text):
    assert read(body, None, content_type)["text"] == text


def test_deep_and_sloppy_pages_are_read():
    assert read("<div>" * 5_000 + "deep")["text"] == "deep"
    assert read("<font size=2><p>x" * 3_000)["text"].count("x") == 3_000


@pytest.mark.parametrize(
    "body",
    ["<div>" * 100_000, "<p>" + "".join(f"<b id={n}>" for n in range(2_000)) + "<p>x" * 2_000],
    ids=["nested", "formatted"],
)
def test_a_page_that_would_exhaust_the_parser_is_refused(body):
    with pytest.raises(FormatError, match="unclosed"):
        read(body)


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("HTTPS://A.Test:443", "https://a.test/"),
        ("../a b?q=é#x", "https://a.test/a%20b?q=%C3%A9"),
        ("x/%2e%2E/.%2e/out", "https://a.test/out"),
        ("v1%2E0", "https://a.test/docs/v1%2E0"),
        ("https://a.test@b.test/", "https://b.test/"),
        ("", URL),
        ("file:///notes", None),
    ],
)
def test_an_address_has_one_spelling(link, address):
    assert address_of(link, base=URL) == address
