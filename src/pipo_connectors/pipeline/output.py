"""The `pipeline` output: hand over a group, of which the receiver may take or reject a part.

A send succeeds or fails as a whole. So what the receiver said of each packet is kept, and a group
with mixed fates is halved until each part has one. No packet is handed over again for that.
"""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.peers import Peers
from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write, Written
from pipo_connectors.pipeline.manifest import PipelineOutputSettings
from pipo_lang.values import Value

__all__ = ["PipelineOutput"]

_TRICKLE_MS = 500  # after this, what a slow receiver has taken so far is recorded
_MOST_KEPT = 16_384


class PipelineOutput:
    def __init__(
        self, settings: PipelineOutputSettings, fields: Sequence[str], *, peers: Peers, clock: Clock
    ) -> None:
        self._receiver = settings.pipeline
        self._peers = peers
        self._clock = clock
        self._fates: dict[str, Written | StepError] = {}  # by key, until they are reported

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        kept = self._fates
        fates = [kept.pop(write.key, None) for write in writes]
        if not any(fates):
            taken = await self._hand_over(writes)
            fates[: len(taken)] = taken
        written = [fate for fate in fates if isinstance(fate, Written)]
        if len(written) == len(writes):
            return written
        if len(writes) == 1 and isinstance(fates[0], StepError):
            raise fates[0]
        if len(kept) > _MOST_KEPT:  # their packets went elsewhere; the receiver knows them anyway
            kept.clear()
        kept.update((write.key, fate) for write, fate in zip(writes, fates, strict=True) if fate)
        raise StepError("partial", f"{self._receiver} took a part of a group", hint="it is halved")

    async def _hand_over(self, writes: Sequence[Write]) -> list[Written | StepError]:
        """The fates of the first few, at least one."""
        packets = [_packet(write) for write in writes]
        fates: list[Written | StepError] = []
        deadline = self._clock.steady() + _TRICKLE_MS
        most = len(packets)
        while not fates or (len(fates) < len(packets) and self._clock.steady() < deadline):
            rest = {"packets": packets[len(fates) : len(fates) + most]}
            try:
                answers = (await self._peers.ask(self._receiver, "deliver", rest))["packets"]
            except StepError as error:
                if fates:
                    break
                if error.type != "downstream_rejected":
                    raise
                return [error.with_traceback(None)] * len(writes)
            fates += map(self._fate, answers)
            most = 2 * len(answers)  # a small buffer is not sent the whole rest each time
        return fates

    def _fate(self, answer: dict[str, Value]) -> Written | StepError:
        id = answer["packet_id"]
        if answer["state"] == "rejected":
            return StepError(
                "downstream_rejected",
                f"{self._receiver} rejected the packet: {answer['error']}",
                hint=f"see `pipo inspect {self._receiver} {id}`; output.validate finds this earlier"
                if id
                else "look for pipelines that feed each other in a circle",
            )
        result = {"pipeline": self._receiver, "packet_id": id, "duplicate": answer["duplicate"]}
        return Written(result, receipt=id)


def _packet(write: Write) -> Value:
    meta = write.meta
    depth = meta["upstream"]["depth"] if meta["upstream"] else 0
    upstream = {"packet_id": meta["packet_id"], "depth": depth + 1}
    return {"key": write.key, "data": write.record, "upstream": upstream}
