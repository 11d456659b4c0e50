"""Time `pipo lsp` over stdio, from a change to its diagnostics."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.editing.drafts import Draft
from benchmarks.harness.failures import WrongResult

__all__ = ["time_changes"]

_LIMIT_S = 300


def time_changes(draft: Draft, edits: range) -> Iterator[float]:
    folder = draft.file.parent
    with subprocess.Popen(
        [Path(sys.prefix, "bin", "pipo"), "lsp"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PIPO_HOME": str(folder / "home")},
        cwd=folder,
    ) as server:
        limit = threading.Timer(_LIMIT_S, server.kill)
        limit.start()
        try:
            yield from _converse(server, draft, edits)
        finally:
            limit.cancel()
            server.kill()


def _converse(server: subprocess.Popen[bytes], draft: Draft, edits: range) -> Iterator[float]:
    uri = draft.file.as_uri()
    _send(server, "initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=1)
    while _receive(server).get("id") != 1:
        pass
    _send(server, "initialized", {})
    opened = {"uri": uri, "languageId": "pipo", "version": 0, "text": draft.source}
    _send(server, "textDocument/didOpen", {"textDocument": opened})
    draft.require(0, _diagnostics(server, 0))
    for version, edit in enumerate(edits, 1):
        change = {"text": draft.edited(edit)}
        params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
        began = time.perf_counter()
        _send(server, "textDocument/didChange", params)
        found = _diagnostics(server, version)
        seconds = time.perf_counter() - began
        draft.require(edit, found)
        yield seconds


def _diagnostics(server: subprocess.Popen[bytes], version: int) -> list[tuple[str, int]]:
    while True:
        match _receive(server):
            case {"method": "textDocument/publishDiagnostics", "params": params}:
                if params.get("version") == version:
                    found = params["diagnostics"]
                    return [(each["code"], each["range"]["start"]["line"] + 1) for each in found]


def _send(server: subprocess.Popen[bytes], method: str, params: dict, **id: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def _receive(server: subprocess.Popen[bytes]) -> dict:
    length = None
    while header := server.stdout.readline().strip():
        if header.lower().startswith(b"content-length:"):
            length = int(header.partition(b":")[2])
    if length is None:
        raise WrongResult("`pipo lsp` ended without an answer")
    return json.loads(server.stdout.read(length))
