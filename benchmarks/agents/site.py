"""An engine with a static token and two filled pipelines, and an agent's connection to it."""

import http.client
import json
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import attrs
import psutil

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.load import HOST, Endpoint, free_port
from benchmarks.harness.processes import Command, end_of_log, run_to_end, running
from benchmarks.intake.job import check_rows, count_rows, create_table, valid_body

__all__ = [
    "BIO",
    "BODY",
    "DEAD",
    "PACKETS",
    "Site",
    "empty_site",
    "open_site",
    "require",
    "source_of",
]

PACKETS, DEAD = 1_000, 50  # in each pipeline's journal
BIO = "a life that no agent may read " * 3
BODY = valid_body(BIO)

_BIN = Path(sys.prefix) / "bin"
_LIMIT_S = 120
_MODULE = "export const tidy = (data) => ({ ...data, name: data.name.trim() });\n"
_FUNCTION_NODE = """fn: ./tidy.js
nodes:
  tidy:
    from: input
    transform: fn.tidy
  shape:
    from: tidy
"""


def source_of(pipeline: str) -> str:
    """`scripted` leaves the trimming to a JavaScript function."""
    source = Path(__file__).with_name("people.pipo").read_text()
    if pipeline == "scripted":
        source = source.replace("nodes:\n  shape:\n    from: input\n", _FUNCTION_NODE)
        source = source.replace("trim(data.name)", "data.name")
        # A function can move a hidden value, so every change would be held for a human.
        source = source.replace("  redact: [data.bio]\n", "")
    return source.replace("name: plain", f"name: {pipeline}")


def require(holds: object, tool: str, answer: object) -> None:
    if not holds:
        raise WrongResult(f"{tool} gave {json.dumps(answer)[:400]}")


@attrs.frozen
class Site:
    folder: Path
    port: int
    _engine: psutil.Process
    _token: str
    _connection: http.client.HTTPConnection

    def call(self, tool: str, **arguments: object) -> tuple[float, dict]:
        """The seconds until the whole answer had come, and the answer."""
        params = {"name": tool, "arguments": arguments}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": "2025-11-25",
        }
        began = time.perf_counter()
        try:
            self._connection.request("POST", "/mcp", body.encode(), headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            raise WrongResult(f"{tool} gave no answer: {error}") from None
        seconds = time.perf_counter() - began
        require(response.status == 200, tool, text)
        result = json.loads(text).get("result", {})
        require("structuredContent" in result and not result.get("isError"), tool, text)
        require(BIO[:20] not in text, f"in spite of agent.redact, {tool}", text)
        return seconds, result["structuredContent"]

    def reconnect(self) -> None:
        """The engine closes a connection that has been idle for long."""
        self._connection.close()

    def inlet(self, pipeline: str) -> Endpoint:
        return Endpoint(self.port, f"/in/{pipeline}/people")

    def cpu_s(self) -> float:
        """Of the engine and all below it, with their children that have ended."""
        tree = [self._engine, *self._engine.children(recursive=True)]
        return sum(sum(each.cpu_times()[:4]) for each in tree)

    def await_rows(self, pipeline: str, rows: int) -> None:
        output = self.folder / pipeline / "out.db"
        self.wait(lambda: count_rows(output) >= rows, f"the rows of {pipeline}")
        check_rows(output, bio=BIO, accepted=rows, unanswered=0)

    def wait(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + _LIMIT_S
        while not condition():
            if time.monotonic() > deadline:
                raise Unavailable(f"gave up waiting for {what}{end_of_log(self.folder / 'log')}")
            time.sleep(0.02)


@contextmanager
def open_site(data: Path) -> Iterator[Site]:
    with empty_site(data, scope="edit") as site:
        for pipeline in "plain", "scripted":
            _fill(site, pipeline)
        yield site


@contextmanager
def empty_site(data: Path, *, scope: str) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(dir=data, prefix="agents-") as name:
        folder, port, token = Path(name), free_port(), secrets.token_hex(24)
        (home := folder / "home").mkdir(mode=0o700)
        tokens = [{"name": "bench", "token": "env:BENCH_TOKEN", "scope": scope}]
        config = {"engine": {"workspace": name, "mcp": {"tokens": tokens}}}
        (home / "config.yaml").write_text(json.dumps(config))
        pipod = Command([_BIN / "pipod", "--home", home, "--listen", port], {"BENCH_TOKEN": token})
        with (
            running(pipod, folder=folder, log=folder / "log") as engine,
            closing(http.client.HTTPConnection(HOST, port, timeout=_LIMIT_S)) as connection,
        ):
            site = Site(folder, port, psutil.Process(engine.pid), token, connection)
            site.wait(lambda: Endpoint(port, "/in/none").post(b""), "the engine's port")
            yield site


def _fill(site: Site, pipeline: str) -> None:
    (folder := site.folder / pipeline).mkdir()
    (folder / "job.pipo").write_text(source_of(pipeline))
    (folder / "tidy.js").write_text(_MODULE)
    create_table(folder / "out.db", keyed=True)
    variables = {"PIPO_HOME": site.folder / "home", "PIPO_NO_ENGINE": ""}
    start = Command([_BIN / "pipo", "start", folder / "job.pipo"], variables)
    run_to_end(start, folder=folder, log=folder / "log", timeout=_LIMIT_S)
    bodies = [valid_body(BIO, age=200)] * DEAD + [BODY] * PACKETS
    site.inlet(pipeline).post_all(bodies, connections=32)
    site.await_rows(pipeline, PACKETS)

    def has_settled() -> bool:
        listed = site.call("inspect_packet", pipeline=pipeline, state="delivered", limit=1)[1]
        return listed["total"] == PACKETS

    site.reconnect()
    site.wait(has_settled, f"{pipeline} to settle")
