import gzip
import ssl
import subprocess
import tracemalloc
import zlib
from contextlib import aclosing

import httpx
import pytest
import trio

from pipo_connectors.capabilities.web import Clients, Request, Web
from pipo_connectors.failures import StepError
from tests.support.web import HANG_UP, Reply, in_turn, serving

ZIPPED = {"content-encoding": "gzip"}


async def fetch(clients, url, *, origins=("",), timeout=20, max_body=1000, **request):  # noqa: ASYNC109
    request = Request(url=url, timeout=timeout, max_body=max_body, **request)
    return await Web(clients, origins).fetch(request)


async def failure(*arguments, **keywords):
    with pytest.raises(StepError) as raised:
        raise (await fetch(*arguments, **keywords)).failure()
    return raised.value


def in_memory(handler, **environ):
    return Clients(environ=environ, transport=lambda: httpx.MockTransport(handler))


def redirect(status, location):
    return Reply(status, headers={"location": location})


class Endless(httpx.AsyncByteStream):
    def __init__(self, pause=0):
        self._pause = pause

    def __aiter__(self):
        return self

    async def __anext__(self):
        await trio.sleep(self._pause)
        return b"x" * 100


@pytest.mark.parametrize(
    ("target", "url", "is_granted"),
    [
        ("", "https://any.test/", True),
        ("https://a.test", "HTTPS://A.test:443/x", True),
        ("https://a.test:443", "https://a.test", True),
        ("https://u:p@a.test/hook?token=1", "https://a.test/other", True),
        ("https://a.test/v1/*", "https://a.test/v1/x", True),
        ("https://*.bücher.test", "https://eu.bücher.test", True),
        ("http://[::1]:81", "http://[::1]:81/", True),
        ("http://a.test:*", "http://a.test:8080", True),
        ("https://a.test", "http://a.test", False),
        ("https://a.test", "https://a.test:8443", False),
        ("https://a.test", "https://a.test@b.test", False),
        ("https://a.test", "https://axtest", False),
        ("https://*.a.test", "https://x.y.a.test", False),
        ("https://a.test*", "https://a.test.b.test", False),
        ("not a URL", "https://a.test", False),
    ],
)
async def test_only_granted_origins_are_called(target, url, is_granted):
    called = []
    clients = in_memory(lambda request: called.append(request) or httpx.Response(500))
    error = await failure(clients, url, origins=[target])
    assert (error.type, bool(called)) == ("status" if is_granted else "breach", is_granted)


@pytest.mark.parametrize(
    "url", ["", "a.test", "ftp://a.test", "http://", "http://a.test:65616", "http://a.test/\nx"]
)
async def test_a_url_that_cannot_be_called_fails_for_good(url):
    error = await failure(in_memory(None), url)
    assert (error.type, error.permanent) == ("encode", True)


@pytest.mark.parametrize(
    "password", ["hunter2", "p@hunter2", "p@hunter2/x", "1/hunter2", "x/hunter2"]
)
async def test_no_message_shows_a_password(password):
    clients = in_memory(lambda request: httpx.Response(500))
    error = await failure(clients, f"http://me:{password}@a.test/x", origins=["http://a.test"])
    assert "hunter2" not in error.message + error.hint


async def test_userinfo_is_sent_as_basic_auth(clients):
    async with serving() as server:
        answer = await fetch(clients, server.url.replace("//", "//me:p%40ss@") + "/x")
    assert server.requests[0].headers["authorization"] == "Basic bWU6cEBzcw=="
    assert answer.url == server.url + "/x"


async def test_a_status_error_quotes_the_url_as_written_and_the_start_of_the_body(clients):
    async with serving(lambda request: Reply(503, "é" * 201)) as server:
        error = await failure(clients, url := server.url + '/?k=p@ss/w"d', method="DELETE")
    assert error.message == f"DELETE {url} answered 503: {'é' * 200}…"
    assert (error.type, error.status, error.permanent) == ("status", 503, False)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("7", 7),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wed Oct 21 07:28:30 2015", 30),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        *((junk, None) for junk in ["soon", "-1", "nan", "9" * 400, "1 Oct 99999999999 1:1"]),
    ],
)
async def test_retry_after_is_seconds_or_a_date(text, seconds):
    headers = {"retry-after": text, "date": "Wed, 21 Oct 2015 07:28:00 GMT"}
    clients = in_memory(lambda request: httpx.Response(429, headers=headers))
    assert (await failure(clients, "http://a.test")).retry_after == seconds


async def test_a_date_is_measured_on_our_clock_if_the_server_gives_none():
    headers = {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}
    clients = in_memory(lambda request: httpx.Response(429, headers=headers))
    assert 0 < (await failure(clients, "http://a.test")).retry_after < 75 * 365 * 86_400


@pytest.mark.parametrize("slow", ["head", "body", "redirects"])
async def test_the_timeout_covers_the_whole_call(autojump_clock, slow):
    async def answer(request):
        await trio.sleep({"head": 999, "body": 0, "redirects": 7}[slow])
        if slow == "redirects":
            return httpx.Response(302, headers={"location": "/"})
        return httpx.Response(200, stream=Endless(pause=7))

    error = await failure(in_memory(answer), "http://a.test")
    assert (error.type, trio.current_time()) == ("timeout", 20)


async def test_a_call_after_a_timeout_gets_its_own_answer(clients):
    async with serving(lambda request: Reply(200, Endless(pause=99))) as server:
        assert (await failure(clients, server.url, timeout=0.05)).type == "timeout"
        server.handler = lambda request: Reply(200, "mine")
        assert (await fetch(clients, server.url)).body == b"mine"


@pytest.mark.parametrize(("status", "type"), [(200, "too_large"), (503, "status")])
async def test_an_endless_body_is_cut_off(clients, status, type):
    async with serving(lambda request: Reply(status, Endless())) as server:
        assert (await failure(clients, server.url)).type == type


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("identity", b"x" * 1000),
        ("utf-8", b"x" * 1000),
        ("gzip", gzip.compress(b"x" * 1000)),
        ("GZIP", gzip.compress(b"x" * 400) + gzip.compress(b"x" * 600)),
        ("deflate", zlib.compress(b"x" * 1000)),
    ],
    ids=["plain", "mislabelled", "gzip", "two members", "deflate"],
)
@pytest.mark.parametrize("step", [1, 1000])
async def test_max_body_counts_unzipped_bytes(encoding, body, step):
    class Pieces(httpx.AsyncByteStream):
        async def __aiter__(self):
            for start in range(0, len(body), step):
                yield body[start : start + step]

    headers = {"content-encoding": encoding}
    clients = in_memory(lambda request: httpx.Response(200, headers=headers, stream=Pieces()))
    assert (await fetch(clients, "http://a.test")).body == b"x" * 1000
    assert (await failure(clients, "http://a.test", max_body=999)).type == "too_large"


async def test_a_body_that_unzips_to_far_more_is_refused_in_little_memory(clients):
    bomb = gzip.compress(bytes(50_000_000))
    async with serving(in_turn(Reply(), Reply(200, bomb, ZIPPED))) as server:
        await fetch(clients, server.url)
        tracemalloc.start()
        error = await failure(clients, server.url, max_body=1_000_000)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert error.type == "too_large"
    assert peak < 5_000_000


@pytest.mark.parametrize(
    ("encoding", "body"),
    [("gzip", b"junk"), ("gzip", gzip.compress(b"x", mtime=0)[:-3]), ("br", b"x")],
)
async def test_a_body_that_cannot_be_unzipped_is_a_decode_error(clients, encoding, body):
    async with serving(lambda request: Reply(200, body, {"content-encoding": encoding})) as server:
        assert (await failure(clients, server.url)).type == "decode"


async def test_a_body_cut_short_is_a_connection_error(clients):
    async with serving(lambda request: Reply(200, b"half", {"content-length": "8"})) as server:
        assert (await failure(clients, server.url)).type == "connection"


async def test_headers_follow_a_redirect_only_within_their_origin(clients):
    async with serving() as ours, serving() as other:
        ours.handler = in_turn(redirect(301, "/b"), redirect(302, other.url), Reply(200, "end"))
        other.handler = in_turn(redirect(303, ours.url + "/c"))
        answer = await fetch(clients, ours.url.replace("//", "//u:p@"), headers={"x-key": "k"})
    seen = [r.headers.keys() & {"x-key", "authorization"} for r in ours.requests + other.requests]
    assert [len(names) for names in seen] == [2, 2, 0, 0]
    assert (answer.url, answer.body) == (ours.url + "/c", b"end")


@pytest.mark.parametrize(("method", "is_granted"), [("GET", False), ("POST", True)])
async def test_a_redirect_leaves_no_grant_and_a_write_no_origin(clients, method, is_granted):
    async with serving() as other, serving(lambda request: redirect(307, other.url)) as ours:
        origins = [""] if is_granted else [ours.url]
        error = await failure(clients, ours.url, method=method, origins=origins)
    assert (error.status, other.requests) == (307, [])
    assert other.url in error.hint


@pytest.mark.parametrize("status", [301, 302, 303])
async def test_a_write_is_not_turned_into_a_get(clients, status):
    async with serving(in_turn(redirect(status, "/login"), Reply())) as server:
        error = await failure(clients, server.url, method="POST", body=b"x")
    assert (error.status, len(server.requests)) == (status, 1)


@pytest.mark.parametrize("status", [307, 308])
async def test_a_write_is_repeated_where_its_origin_asks(clients, status):
    async with serving(in_turn(redirect(status, "/new"), Reply())) as server:
        assert (await fetch(clients, server.url, method="POST", body=b"x")).is_success
    assert [(r.method, r.body) for r in server.requests] == [("POST", b"x")] * 2


@pytest.mark.parametrize(
    ("location", "calls"),
    [("/again", 11), ("http://a.test/", 1), ("file:///x", 1), ("//a:b", 1), ("", 1)],
)
async def test_loops_downgrades_and_junk_end_the_redirects(location, calls):
    called, headers = [], {"location": location}
    clients = in_memory(lambda r: called.append(r) or httpx.Response(302, headers=headers))
    assert ((await failure(clients, "https://a.test")).status, len(called)) == (302, calls)


async def test_a_redirect_that_counts_as_success_is_not_followed(clients):
    async with serving(lambda request: redirect(302, "/")) as server:
        assert (await fetch(clients, server.url, success=[302])).is_success
    assert len(server.requests) == 1


async def test_a_connection_is_kept_but_no_cookie(clients):
    async with serving(lambda request: Reply(headers={"set-cookie": "id=1"})) as server:
        await fetch(clients, server.url)
        await fetch(clients, server.url)
    assert (server.requests[1].connection, server.requests[1].headers.get("cookie")) == (1, None)


async def test_calls_at_once_do_not_wait_for_each_other(clients):
    async def once_all_are_here(request):
        await server.received(8)
        return Reply()

    async with serving(once_all_are_here) as server, trio.open_nursery() as nursery:
        for _ in range(8):
            nursery.start_soon(fetch, clients, server.url)


async def test_a_connection_that_the_server_closed_is_not_used(clients):
    async with serving() as server:
        await fetch(clients, server.url, method="POST")
        await server.down()
        await server.up()
        assert (await fetch(clients, server.url, method="POST")).is_success
        await server.down()
        error = await failure(clients, server.url, method="POST")
    assert error.type == "connection"
    assert "refused" in error.message


@pytest.mark.parametrize(
    ("method", "is_kept", "is_repeated"),
    [("GET", True, True), ("PUT", True, True), ("POST", True, False), ("GET", False, False)],
)
async def test_only_a_harmless_request_is_repeated_when_a_kept_connection_dies(
    clients, method, is_kept, is_repeated
):
    async with serving() as server:
        if is_kept:
            await fetch(clients, server.url)
        server.handler = in_turn(HANG_UP, Reply(500))
        error = await failure(clients, server.url, method=method)
    assert error.type == ("status" if is_repeated else "connection")


@pytest.mark.parametrize("headers", [{"a b": "x"}, {"a": "hunter\n2"}, {"é": "x"}])
async def test_a_header_that_http_does_not_allow_is_not_sent(clients, headers):
    async with serving() as server:
        error = await failure(clients, server.url, headers=headers)
    assert (error.type, server.requests) == ("encode", [])
    assert "hunter" not in error.message


async def test_a_proxy_from_the_environment_is_used_but_not_for_this_machine():
    async with serving() as proxy, serving() as local:
        clients = Clients(environ={"HTTP_PROXY": proxy.url})
        async with aclosing(clients):
            await fetch(clients, "http://a.test/x")
            await fetch(clients, local.url)
    assert [request.target for request in proxy.requests] == ["http://a.test/x"]


def test_no_proxy_lists_the_hosts_that_are_called_directly():
    clients = in_memory(None, ALL_PROXY="proxy.test:3128", no_proxy="b.test, .c.test")
    urls = ["http://a.test", "http://b.test", "http://x.c.test:81"]
    assert [clients.borrow(httpx.URL(url)).proxy for url in urls] == ["proxy.test:3128", None, None]


async def test_a_certificate_must_be_trusted(clients, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    await trio.run_process(
        [*make.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        stderr=subprocess.DEVNULL,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    async with serving(tls=tls) as server:
        assert "not trusted" in (await failure(clients, server.url)).message
        assert not server.requests
        async with aclosing(Clients(environ={"SSL_CERT_FILE": str(certificate)})) as trusting:
            assert (await fetch(trusting, server.url)).is_success
        missing = Clients(environ={"SSL_CERT_FILE": str(tmp_path / "missing")})
        assert "cannot be read" in (await failure(missing, server.url)).message
