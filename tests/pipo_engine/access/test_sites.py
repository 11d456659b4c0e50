import pytest

from pipo_engine.access.sites import OwnSites
from pipo_lang.errors import PipoError

PUBLIC = "https://Pipo.example:443/"


@pytest.mark.parametrize(
    ("public_url", "headers"),
    [
        (None, {}),
        (None, {"host": "LOCALHOST"}),
        (None, {"host": "[::1]:9", "origin": "http://[::1]:8000"}),
        (PUBLIC, {"host": "127.0.0.1:8000", "origin": "http://localhost:8000"}),
        (PUBLIC, {"host": "pipo.example", "origin": "https://pipo.example"}),
        ("http://bücher.example:81", {"origin": "http://xn--bcher-kva.example:81"}),
        ("http://[2001:db8::1]:81", {"host": "[2001:db8::1]:81"}),
    ],
)
def test_the_engines_own_addresses_pass(public_url, headers):
    OwnSites(port=8000, public_url=public_url).require(headers)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("host", "other.example"),
        ("host", "localhost.other.example"),
        ("host", "pipo.example.other.example"),
        ("host", "localhost:80@other.example"),
        ("host", "localhost, other.example"),
        ("origin", "null"),
        ("origin", ""),
        ("origin", "http://localhost:8001"),
        ("origin", "http://localhost"),
        ("origin", "http://pipo.example"),
        ("origin", "https://pipo.example:8443"),
        ("origin", "https://pipo.example.other.example"),
    ],
)
def test_any_other_is_refused(name, value):
    with pytest.raises(PipoError) as refusal:
        OwnSites(port=8000, public_url=PUBLIC).require({name: value})
    assert refusal.value.code == "forbidden"


@pytest.mark.parametrize("url", ["https://a:b", "https://a:99999", "https://:80", "http://[::1"])
def test_a_public_url_that_is_no_address_is_named(url):
    with pytest.raises(PipoError, match="public_url"):
        OwnSites(port=8000, public_url=url)
