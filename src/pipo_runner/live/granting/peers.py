"""The `peers` of a step that may send to another pipeline, through that one's control socket."""

from collections.abc import Sequence

import attrs
import trio

from pipo_connectors.failures import StepError
from pipo_connectors.manifest import Grant
from pipo_lang.model.pipeline import ErrorPolicy
from pipo_lang.values import Value, write_json
from pipo_runner.control import MOST_LINE_BYTES
from pipo_runner.control.link import Link
from pipo_runner.flow.units import OUTPUT
from pipo_runner.live.granting.context import Granting, Services

__all__ = ["grant"]

_PATIENCE_S = 10


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    pipeline, links = granting.graph.pipeline, granting.services.shared(_Links)
    has_policy = not (pipeline.output.on_error == pipeline.errors == ErrorPolicy())
    receivers = {each.target: links.to(each.target) for each in grants}
    waits_for_room = not (granting.step == OUTPUT and has_policy)
    return {"peers": _Peers(pipeline.name, receivers, waits_for_room)}


class _Links:
    def __init__(self, services: Services) -> None:
        self._home = services.setting.home
        self._links: dict[str, Link] = {}

    def to(self, pipeline: str) -> Link:
        return self._links.setdefault(pipeline, Link(self._home.socket_of(pipeline)))

    async def aclose(self) -> None:
        for link in self._links.values():
            link.close()


@attrs.frozen
class _Peers:
    _sender: str
    _receivers: dict[str, Link]
    _waits_for_room: bool  # rather than fail, where no error policy has been written

    async def ask(self, pipeline: str, op: str, args: Value) -> Value:
        if pipeline not in self._receivers or op not in ("deliver", "outcomes"):
            message = f"this step may not ask {pipeline} to {op}"
            raise StepError("breach", message, hint="see `pipo effects`")
        signed = {**args, "from": self._sender} if op == "deliver" else args
        line = write_json({"op": op, "args": signed}).encode()
        if len(line) > MOST_LINE_BYTES:
            raise StepError(
                "too_large",
                f"a pipeline takes no packet larger than {MOST_LINE_BYTES >> 20} MiB",
                hint="send a part of it with output.with.data",
            )
        response = await self._response(pipeline, line + b"\n")
        if response["ok"]:
            return response["result"]
        raise self._failure(pipeline, response["error"])

    async def _response(self, pipeline: str, line: bytes) -> Value:
        try:
            with trio.move_on_after(_PATIENCE_S):
                return await self._receivers[pipeline].exchange(line)
        except (FileNotFoundError, ConnectionRefusedError):
            hint = f"start {pipeline} in the same home, and set on_error.retry to outlast this"
            raise _unavailable(f"{pipeline} is not running", hint) from None
        except OSError as error:
            what = f"gave no answer ({error.strerror or 'it hung up'})"
        else:
            what = f"gave no answer within {_PATIENCE_S}s"
        raise _unavailable(f"{pipeline} {what}", f"see `pipo status {pipeline}`, and its log")

    def _failure(self, pipeline: str, error: dict[str, Value]) -> StepError:
        said, hint = error["message"], error["hint"]
        if error["code"] == "rejected":
            return StepError("downstream_rejected", f"{pipeline} refused it: {said}", hint=hint)
        if error["code"] == "bad_request":
            return StepError("encode", f"{pipeline} cannot read the packet: {said}", hint=hint)
        message = f"{pipeline} takes no packets now: {said}"
        if not error.get("full"):
            return _unavailable(message, hint)
        hint = f"see `pipo status {pipeline}`, or raise its buffer.max"
        if self._waits_for_room:
            return StepError("disk_full", message, hint=hint)
        return _unavailable(message, hint)


def _unavailable(message: str, hint: str) -> StepError:
    return StepError("connection", message, hint=hint, also=("downstream_unavailable",))
