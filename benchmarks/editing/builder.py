"""Time `POST /api/builder/check` on a real engine."""

import http.client
import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import attrs

from benchmarks.editing.drafts import Draft
from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.load import HOST, Endpoint, free_port
from benchmarks.harness.processes import Command, end_of_log, running

__all__ = ["Builder", "open_builder"]

_LIMIT_S = 60


@attrs.frozen
class Builder:
    port: int
    key: str
    _connection: http.client.HTTPConnection

    def time_text_edits(self, draft: Draft, edits: range) -> Iterator[float]:
        for edit in edits:
            yield self._timed(draft, edit, source=draft.edited(edit))

    def time_value_edits(self, draft: Draft, edits: range) -> Iterator[float]:
        value, base = self._check(draft, source=draft.source)[1]["pipeline"], draft.source
        for edit in edits:
            value["nodes"][f"paid{draft.stage}"]["filter"] = draft.condition(edit)
            yield self._timed(draft, edit, pipeline=value, base=base)
            base = draft.edited(edit)

    def _timed(self, draft: Draft, edit: int, **arguments: object) -> float:
        seconds, answer = self._check(draft, **arguments)
        draft.require(edit, [(each["code"], each["line"]) for each in answer["diagnostics"]])
        if answer["source"] != draft.edited(edit):
            raise WrongResult(f"edit {edit} changed more than its own line")
        return seconds

    def _check(self, draft: Draft, **arguments: object) -> tuple[float, dict]:
        body = json.dumps({"file": str(draft.file), **arguments}).encode()
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        began = time.perf_counter()
        try:
            self._connection.request("POST", "/api/builder/check", body, headers)
            response = self._connection.getresponse()
            text = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise WrongResult(f"the check gave no answer: {error}") from None
        seconds = time.perf_counter() - began
        if response.status != 200:
            raise WrongResult(f"the check gave {response.status}: {text[:400]}")
        return seconds, json.loads(text)


@contextmanager
def open_builder(folder: Path) -> Iterator[Builder]:
    """An engine whose workspace is `folder`."""
    port, log = free_port(), folder / "log"
    (home := folder / "home").mkdir(mode=0o700)
    (home / "config.yaml").write_text(json.dumps({"engine": {"workspace": str(folder)}}))
    command = [Path(sys.prefix, "bin", "pipod"), "--home", home, "--listen", port]
    pipod = Command(command, {"PATH": folder})  # so that the builder finds no coding agent to ask
    with (
        running(pipod, folder=folder, log=log),
        closing(http.client.HTTPConnection(HOST, port, timeout=_LIMIT_S)) as connection,
    ):
        key, deadline = home / "engine.key", time.monotonic() + _LIMIT_S
        while not (key.exists() and Endpoint(port, "/in/none").post(b"") not in (None, 503)):
            if time.monotonic() > deadline:
                raise Unavailable(f"the engine did not start{end_of_log(log)}")
            time.sleep(0.02)
        yield Builder(port, key.read_text().strip(), connection)
