"""The receiving end of a chain: take each of a sender's packets once, and say how they fared."""

from collections.abc import Sequence

import trio

from pipo_connectors.capabilities.intake import Receipt, Record, Unavailable
from pipo_lang.values import Value
from pipo_runner.flow.graph import Graph
from pipo_runner.live.parts import Parts
from pipo_runner.operations.arguments import Deliver, Outcomes
from pipo_runner.operations.handling import OperationError, Progress

__all__ = ["deliver", "outcomes"]

_DEEPEST = 16
_TOO_DEEP = f"its data has been handed from one pipeline to another more than {_DEEPEST} times"
_ROOM_WAIT_S = 2


async def deliver(parts: Parts, args: Deliver, progress: Progress) -> Value:
    """Of a group, it takes as many of the first as there is room for."""
    input, is_single = _input_for(parts.versions.in_force, args.from_), args.key is not None
    if not is_single:
        await _await_room(parts)
    packets = args.packets[: max(parts.admission.room, 1)]
    records = [_record(args.from_, each) for each in packets if not _is_too_deep(each)]
    receipts = iter(await _offer(parts, input, records) if records else ())
    answers = [
        _answer(Receipt("", "rejected", _TOO_DEEP) if _is_too_deep(each) else next(receipts))
        for each in packets
    ]
    return _lone(answers[0]) if is_single else {"packets": answers}


async def outcomes(parts: Parts, args: Outcomes, progress: Progress) -> Value:
    return {"packets": parts.gauge.outcomes(args.ids)}


def _input_for(graph: Graph, sender: str) -> str:
    for name, block in graph.pipeline.named_inputs.items():
        if block.via == "pipeline" and sender in block.with_["from"]:
            return name
    raise OperationError(
        "rejected",
        f"{sender} is not among the pipelines that may send to {graph.pipeline.name}",
        hint=f"give {graph.pipeline.name} an input with via: pipeline and from: [{sender}]",
    )


def _is_full(parts: Parts) -> bool:
    return parts.admission.pending >= parts.admission.capacity and not parts.steering.ending


async def _await_room(parts: Parts) -> None:
    with trio.move_on_after(_ROOM_WAIT_S):
        while _is_full(parts):
            await parts.commits.finished.wait()


async def _offer(parts: Parts, input: str, records: Sequence[Record]) -> list[Receipt]:
    try:
        return await parts.admission.offer(input, records, trigger="pipeline")
    except Unavailable as error:
        extra = {"full": True} if _is_full(parts) else {}
        raise OperationError(error.code, error.message, hint=error.hint, **extra) from None


def _is_too_deep(packet: Value) -> bool:
    return bool(packet["upstream"]["depth"] > _DEEPEST)


def _record(sender: str, packet: Value) -> Record:
    key, said = packet["key"], packet["upstream"]
    upstream = {
        "pipeline": sender,
        "packet_id": said["packet_id"],
        "key": key,
        "depth": said["depth"],
    }
    return Record(packet["data"], sender, meta={"upstream": upstream}, once=f"{sender} {key}")


def _answer(receipt: Receipt) -> dict[str, Value]:
    answer = {
        "packet_id": receipt.packet_id or None,
        "duplicate": receipt.is_duplicate,
        "state": receipt.state,
    }
    return answer | {"error": receipt.error} if receipt.state == "rejected" else answer


def _lone(answer: dict[str, Value]) -> Value:
    if answer["state"] != "rejected":
        return answer
    if id := answer["packet_id"]:
        hint = "correct the data, and send it under a new key"
        raise OperationError("rejected", answer["error"] or "", hint=hint, packet_id=id)
    hint = "look for pipelines that feed each other in a circle"
    raise OperationError("rejected", answer["error"], hint=hint)
