"""Relay MCP messages between standard streams and an engine's `/mcp`.

It decides nothing: each line is posted with a token, as any client would post it. It goes to the
engine's private socket, so the token is never handed to whoever holds a port.
"""

import http.client
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, Value, read_json, write_json
from pipo_runner.control.addresses import connect

__all__ = ["Door", "relay"]

_MOST_BYTES = 4 << 20
_MOST_OPEN = 16
_TRIES = 3
_PATIENCE_S = 3600  # a stop says nothing during its drain
_GRACE_S = 10  # for the answers that are due when the input closes
_REVISION = "io.modelcontextprotocol/protocolVersion"
_PARSE_ERROR, _INVALID_REQUEST, _INTERNAL_ERROR = -32700, -32600, -32603


class Door(NamedTuple):
    """Of an engine that is ready now."""

    path: str
    port: int
    token: str


def relay(find_door: Callable[[], Door], source: BinaryIO, sink: BinaryIO) -> None:
    """Return once either stream closes. `find_door` may block, and raise `PipoError`."""
    trio.run(_Relay(find_door, sink).run, source)


class _Relay:
    def __init__(self, find_door: Callable[[], Door], sink: BinaryIO) -> None:
        self._find_door = find_door
        self._sink = sink
        self._finding = threading.Lock()
        self._writing = trio.Lock()
        self._room = trio.Semaphore(_MOST_OPEN)
        self._revision: str | None = None  # as `initialize` settled it

    async def run(self, source: BinaryIO) -> None:
        async with trio.open_nursery() as exchanges:
            while line := await _in_a_thread(_next_line, source):
                if line.strip():
                    await self._room.acquire()
                    exchanges.start_soon(self._exchange, line, exchanges.cancel_scope)
            exchanges.cancel_scope.relative_deadline = _GRACE_S

    async def _exchange(self, line: bytes, whole: trio.CancelScope) -> None:
        if answer := await _in_a_thread(self._answer, line):
            async with self._writing:
                try:
                    await _in_a_thread(self._write, answer)
                except OSError:
                    whole.cancel()
        self._room.release()

    def _write(self, answer: bytes) -> None:
        left = memoryview(answer + b"\n")
        while left:
            left = left[self._sink.write(left) :]

    def _answer(self, line: bytes) -> bytes | None:
        if len(line) > _MOST_BYTES:
            return _error(None, _INVALID_REQUEST, "a message may have at most 4 MiB")
        try:
            message = read_json(line)
        except JsonError:
            return _error(None, _PARSE_ERROR, "a line must be one JSON-RPC message")
        if not isinstance(message, dict):
            return _error(None, _INVALID_REQUEST, "a message must be an object, not a batch")
        # The server keeps no session, so there is nothing to notify: that must not wake an engine.
        if "id" not in message or "method" not in message:
            return None
        try:
            return self._ask(line, message)
        except PipoError as error:
            text = f"{error.message}; {error.hint}"
            return _error(message["id"], _INTERNAL_ERROR, text, data={"code": error.code})

    def _ask(self, line: bytes, message: dict[str, Any]) -> bytes:
        status, body = self._post(line, self._headers_for(message))
        answer: Any = None
        with suppress(JsonError):
            answer = read_json(body)
        if not isinstance(answer, dict):
            answer = {}
        if "jsonrpc" not in answer:
            said = answer.get("error_description") or answer.get("error") or "no reason"
            hint = answer.get("hint") or "see `pipo logs engine`"
            code = answer.get("code") or "unavailable"
            raise PipoError(code, f"the engine answered {status}: {said}", hint=hint)
        if message["method"] == "initialize" and "result" in answer:
            self._revision = answer["result"]["protocolVersion"]
        if answer.get("id") is None:  # refused before it was read; the client must not wait on
            return write_json(answer | {"id": message["id"]}).encode()
        return body.replace(b"\n", b" ")

    def _post(self, body: bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        """Sent again only if no engine has acted on it."""
        for _ in range(_TRIES):
            with self._finding:
                door = self._find_door()
            with closing(http.client.HTTPConnection("127.0.0.1", door.port)) as connection:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(_PATIENCE_S)
                try:
                    connect(connection.sock, door.path)
                except OSError:
                    continue
                bearer = {"authorization": f"Bearer {door.token}"}
                try:
                    connection.request("POST", "/mcp", body, headers | bearer)
                    response = connection.getresponse()
                    return response.status, response.read()
                except (OSError, http.client.HTTPException):
                    break
        raise PipoError(
            "engine_down",
            "the engine went away before it answered",
            hint="see whether the request took effect before you repeat it",
        )

    def _headers_for(self, message: dict[str, Any]) -> dict[str, str]:
        headers = {
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
        }
        params = message.get("params")
        meta = params.get("_meta") if isinstance(params, dict) else None
        if isinstance(params, dict) and isinstance(meta, dict) and _REVISION in meta:
            return headers | _routing(str(meta[_REVISION]), str(message["method"]), params)
        return headers | ({"mcp-protocol-version": self._revision} if self._revision else {})


def _routing(revision: str, method: str, params: dict[str, Any]) -> dict[str, str]:
    """Revisions without a handshake repeat parts of each message in its headers."""
    from mcp.shared import inbound

    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: revision, inbound.MCP_METHOD_HEADER: method}
    if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
        headers[inbound.MCP_NAME_HEADER] = name
    return {header: inbound.encode_header_value(value) for header, value in headers.items()}


def _next_line(source: BinaryIO) -> bytes:
    """Of one that is too long, only enough to tell."""
    line = rest = source.readline(_MOST_BYTES + 1)
    while rest and not rest.endswith(b"\n"):
        rest = source.readline(_MOST_BYTES)
    return line


def _error(id: Value, code: int, message: str, **more: Value) -> bytes:
    error = {"code": code, "message": message, **more}
    return write_json({"jsonrpc": "2.0", "id": id, "error": error}).encode()


_in_a_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)
