"""Local stand-ins for what steps and inputs talk to: a small web site, and a WebSocket."""

import json
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trio
from trio_websocket import ConnectionClosed, WebSocketRequest, WebSocketServer

from benchmarks.harness.load import HOST

__all__ = ["WebSite", "web_site", "websocket"]


class WebSite(ThreadingHTTPServer):
    def __init__(self, records: Sequence[dict]) -> None:
        super().__init__((HOST, 0), _Pages)
        self.records, self.posted = records, []
        self.url = f"http://{HOST}:{self.server_port}"


class _Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # head and body in one write

    def do_GET(self) -> None:
        records = self.server.records
        if self.path == "/records":
            self._answer(json.dumps(records))
            return
        n = int(self.path.removeprefix("/pages/"))
        links = "".join(f'<a href="{m}"></a>' for m in (2 * n + 1, 2 * n + 2) if m < len(records))
        self._answer(f"<title>{json.dumps(records[n])}</title>{links}", "text/html")

    def do_POST(self) -> None:
        self.server.posted.append(
            body := json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        if self.path.endswith("/chat/completions"):  # a model that repeats its prompt
            message = {"role": "assistant", "content": body["messages"][-1]["content"]}
            usage = {"prompt_tokens": 1, "completion_tokens": 1}
            body = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}
        self._answer(json.dumps(body))

    def _answer(self, text: str, media_type: str = "application/json") -> None:
        self.send_response_only(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def web_site(records: Sequence[dict]) -> Iterator[WebSite]:
    with WebSite(records) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        try:
            yield site
        finally:
            site.shutdown()


@contextmanager
def websocket(records: Sequence[dict]) -> Iterator[str]:
    """Its URL. Whoever connects gets every record."""
    listening, ended = socket.create_server((HOST, 0)), threading.Event()

    async def send_all(request: WebSocketRequest) -> None:
        connection = await request.accept()
        with suppress(ConnectionClosed):
            for record in records:
                await connection.send_message(json.dumps(record))
            await connection.get_message()

    async def serve() -> None:
        listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening))
        async with trio.open_nursery() as nursery:
            await nursery.start(WebSocketServer(send_all, [listener]).run)
            await trio.to_thread.run_sync(ended.wait)
            nursery.cancel_scope.cancel()

    url = f"ws://{HOST}:{listening.getsockname()[1]}"
    threading.Thread(target=trio.run, args=[serve]).start()
    try:
        yield url
    finally:
        ended.set()
