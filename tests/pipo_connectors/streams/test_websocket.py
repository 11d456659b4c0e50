import ssl
import subprocess
from contextlib import asynccontextmanager, suppress
from functools import partial

import pytest
import trio
from trio_websocket import ConnectionClosed, serve_websocket

from pipo_connectors.capabilities import websockets
from pipo_connectors.websocket.addresses import address_of
from pipo_lang.errors import PipoError
from pipo_runner.live.inputs import sources
from tests.support.arrivals import RECORDING, arrivals
from tests.support.process import require_program
from tests.support.workspace import until


@pytest.fixture(autouse=True)
def quick_reconnects(monkeypatch):
    monkeypatch.setattr(sources, "_FIRST_WAIT_S", 0.01)


@asynccontextmanager
async def serving(*scripts, tls=None):
    """Each connection gets the next script: a function of its request. Gives the host and port."""
    left = iter(scripts)

    async def handle(request):
        with suppress(ConnectionClosed):
            await next(left, saying())(request)

    async with trio.open_nursery() as nursery:
        server = await nursery.start(partial(serve_websocket, handle, "127.0.0.1", 0, tls))
        yield f"127.0.0.1:{server.port}"
        nursery.cancel_scope.cancel()


def saying(*messages, then_close=None):
    async def script(request):
        peer = await request.accept()
        for message in messages:
            await peer.send_message(message)
        await (peer.aclose(then_close) if then_close else peer.get_message())

    return script


def define(workspace, url, keys=(), **settings):
    input = {"via": "websocket", "with": {"url": url, **settings}}
    return workspace.define(input=input, output=RECORDING, concurrency=1, **dict(keys))


async def received(workspace, count, **setting):
    async with workspace.running(**setting):
        await until(lambda: len(arrivals(workspace)) >= count)
    return arrivals(workspace)


async def logs(workspace, text, **setting):
    async with workspace.running(**setting):
        await until(lambda: text in workspace.log())


@pytest.mark.parametrize(
    ("parse", "data"),
    [
        ("auto", [{"n": 2**63}, "hi", {"base64": "/w==", "size": 1}, [1]]),
        ("json", [{"n": 2**63}, [1]]),
        ("text", [f'{{"n":{2**63}}}', "hi", "\ufffd", "[1]"]),
    ],
)
async def test_each_message_is_a_packet(workspace, parse, data):
    async with serving(saying(f'{{"n":{2**63}}}', "hi", b"\xff", b"[1]")) as host:
        assert await received(define(workspace, f"ws://{host}", parse=parse), len(data)) == data
    assert ("skipped" in workspace.log()) == (parse == "json")


async def test_each_connect_carries_the_credentials_and_the_greetings(workspace):
    async def echo(request):
        peer, headers = await request.accept(), dict(request.headers)
        heard = [request.path, headers[b"x-key"].decode(), headers[b"authorization"].decode()]
        await peer.send_message(
            " ".join([*heard, await peer.get_message(), await peer.get_message()])
        )

    async with serving(echo, echo) as host:
        settings = {"headers": {"X-Key": "k"}, "send": ["hi", {"to": 1}]}
        define(workspace, "${secrets.url}", {"secrets": {"url": "env:URL"}}, **settings)
        data = await received(workspace, 2, environ={"URL": f"ws://a:b@{host}/é?t=hush"})
    assert data == ['/%C3%A9?t=hush k Basic YTpi hi {"to":1}'] * 2
    assert "hush" not in workspace.log() + workspace.units()[0]["source"]


@pytest.mark.parametrize(
    ("first", "logged"),
    [
        (saying("1", then_close=1000), "closed the connection soon"),
        (saying("1", then_close=1011), "lost the connection"),
        (saying("1", "9" * 101), "raise max_message"),
    ],
)
async def test_it_keeps_what_came_before_an_end_and_connects_again(workspace, first, logged):
    async with serving(first, saying("2")) as host:
        assert await received(define(workspace, f"ws://{host}", max_message=100), 2) == [1, 2]
    assert logged in workspace.log()
    assert "pipeline.input_failed" in [event[0] for event in workspace.events(None)]


async def test_a_redirect_is_not_followed(workspace):
    async with serving(saying("1")) as elsewhere:

        async def redirect(request):
            await request.reject(302, extra_headers=[(b"location", f"ws://{elsewhere}".encode())])

        async with serving(redirect, saying("2")) as host:
            assert await received(define(workspace, f"ws://{host}"), 1) == [2]
    assert "redirects are not followed" in workspace.log()


@pytest.mark.parametrize("answer", [b"", b"junk\r\n\r\n", b"HTTP/1.1 101 OK\r\n\r\n", None])
async def test_a_server_that_is_no_websocket_is_explained(workspace, monkeypatch, answer):
    monkeypatch.setattr(websockets, "_CONNECT_S", 0.1)

    async def reply(stream):
        with suppress(trio.BrokenResourceError):
            await stream.receive_some()
            if answer is None:
                await trio.sleep_forever()
            await stream.send_all(answer)

    async with trio.open_nursery() as nursery:
        (listener,) = await nursery.start(partial(trio.serve_tcp, reply, 0, host="127.0.0.1"))
        await logs(define(workspace, f"ws://127.0.0.1:{listener.socket.getsockname()[1]}"), "hint")
        nursery.cancel_scope.cancel()
    assert "hint: check" in workspace.log()
    assert "Traceback" not in workspace.log()


async def test_a_peer_that_answers_no_ping_is_given_up(workspace, monkeypatch):
    monkeypatch.setattr(websockets, "_PING_S", 0.05)

    async def deaf(request):
        peer = await request.accept()
        peer._reader_running = False
        await trio.sleep_forever()

    async with serving(deaf, saying("1")) as host:
        assert await received(define(workspace, f"ws://{host}"), 1) == [1]
    assert "no answer to a ping" in workspace.log()


async def test_a_full_buffer_holds_the_server_back_and_loses_nothing(workspace, monkeypatch):
    monkeypatch.setattr(websockets, "_PING_S", 0.1)
    monkeypatch.setattr(websockets, "_MOST_WAITING", 4)
    go = trio.Event()

    async def flood(request):
        await go.wait()
        await saying(*map(str, range(60)))(request)

    async with serving(flood) as host:
        define(workspace, f"ws://{host}", {"buffer": {"max": 5}})
        async with workspace.running() as live:
            await live.do("pause")
            go.set()
            await until(lambda: len(workspace.units()) == 5)
            await trio.sleep(0.5)  # for pings, whose answers cannot be heard meanwhile
            await live.do("resume")
            await until(lambda: len(arrivals(workspace)) == 60)
    assert arrivals(workspace) == [*range(60)]


async def test_wss_checks_the_certificate(workspace, tmp_path):
    require_program("openssl", "apt-get install openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    await trio.run_process(
        [*making.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        stderr=subprocess.DEVNULL,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    async with serving(saying("1"), tls=tls) as host:
        await logs(define(workspace, f"wss://{host}"), "point SSL_CERT_FILE")
        assert await received(workspace, 1, environ={"SSL_CERT_FILE": str(certificate)}) == [1]


async def test_the_capability_refuses_another_origin():
    async with serving() as granted, serving() as other:
        sockets = websockets.WebSockets([f"ws://{granted}"], {})
        with pytest.raises(PipoError, match="may not connect"):
            async with sockets.connect(address_of(f"ws://{other}"), {}, most_bytes=1):
                pass


@pytest.mark.parametrize("url", ["https://a.test", "ws://", "ws://a:0", "ws://a:70000", "ws://a b"])
def test_a_malformed_url_has_no_address(url):
    assert address_of(url) is None


async def test_a_header_with_a_line_break_refuses_the_start(workspace):
    async with serving() as host:
        define(workspace, f"ws://{host}", {"env": ["K"]}, headers={"X-Key": "${env.K}"})
        with pytest.raises(PipoError, match="cannot be sent"):
            await received(workspace, 0, environ={"K": "a\r\nb: c"})
