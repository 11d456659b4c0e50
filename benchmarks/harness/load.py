"""Send requests to a port of 127.0.0.1: one, an exact number, or a timed load from wrk."""

import http.client
import json
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import attrs

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command, end_of_log, running

__all__ = ["Answers", "Endpoint", "free_port"]

HOST = "127.0.0.1"
SCRIPT = Path(__file__).with_name("post.lua")
WATCH_EVERY_S = 0.25


@attrs.frozen(kw_only=True)
class Answers:
    """What wrk saw. Latency covers every answer, refusals included."""

    accepted: int
    refused: int
    broken: int
    seconds: float
    p50_ms: float
    p99_ms: float


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@attrs.frozen
class Endpoint:
    port: int
    route: str

    def post(self, body: bytes) -> int | None:
        """The status of the answer, or None if there was none."""
        try:
            with closing(http.client.HTTPConnection(HOST, self.port, timeout=30)) as connection:
                connection.request("POST", self.route, body, {"Content-Type": "application/json"})
                answer = connection.getresponse()
                answer.read()
                return answer.status
        except (OSError, http.client.HTTPException):
            return None

    def post_all(self, bodies: Iterable[bytes], *, connections: int) -> None:
        """Keep one request open on each connection until every body has had its 202."""
        head = (
            f"POST {self.route} HTTP/1.1\r\nHost: {HOST}:{self.port}\r\n"
            "Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
        ).encode()
        requests = (head % (len(body), body) for body in bodies)
        try:
            with ExitStack() as stack, selectors.DefaultSelector() as waiting:
                for _, request in zip(range(connections), requests, strict=False):
                    sock = stack.enter_context(socket.create_connection((HOST, self.port), 30))
                    sock.sendall(request)
                    waiting.register(sock, selectors.EVENT_READ)
                while waiting.get_map():
                    if not (ready := waiting.select(30)):
                        raise WrongResult("no answer came in 30 s")
                    for key, _ in ready:
                        # An answer is one small write, which loopback never splits.
                        if not (answer := key.fileobj.recv(65536)).startswith(b"HTTP/1.1 202"):
                            raise WrongResult(f"a request was answered with {answer!r}")
                        if request := next(requests, None):
                            key.fileobj.sendall(request)
                        else:
                            waiting.unregister(key.fileobj)
        except OSError as error:
            raise WrongResult(f"a connection failed: {error}") from None

    def load(
        self,
        body: bytes,
        *,
        connections: int,
        seconds: int,
        folder: Path,
        watch: Callable[[], object],
    ) -> Answers:
        """Keep one request open on each connection, calling `watch` a few times a second."""
        body_file, log = folder / "body.json", folder / "wrk.log"
        body_file.write_bytes(body)
        # wrk leaves answers slower than its timeout out of the percentiles.
        limits = [f"-c{connections}", f"-d{seconds}s", f"--timeout={seconds + 5}s"]
        url = f"http://{HOST}:{self.port}{self.route}"
        command = Command(["wrk", "-t1", *limits, "-s", SCRIPT, url], {"BODY_FILE": body_file})
        deadline = time.monotonic() + seconds + 15
        with running(command, folder=folder, log=log) as wrk:
            # Popen.wait with a timeout polls, and would notice the end up to 50 ms late.
            waiter = threading.Thread(target=wrk.wait)
            waiter.start()
            while waiter.is_alive() and time.monotonic() < deadline:
                watch()
                waiter.join(WATCH_EVERY_S)
        if wrk.returncode != 0:
            raise WrongResult(f"wrk ended with {wrk.returncode}{end_of_log(log)}")
        return Answers(**json.loads(log.read_text().splitlines()[-1]))
