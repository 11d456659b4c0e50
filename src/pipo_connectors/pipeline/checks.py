"""The `downstream` check: has the receiver delivered its own packet?"""

from collections.abc import Sequence

from pipo_connectors.capabilities.peers import Peers
from pipo_connectors.outputs import Never, Question
from pipo_connectors.pipeline.manifest import DownstreamSettings, PipelineOutputSettings
from pipo_lang.values import Value

__all__ = ["Downstream"]

_PASSING = ("delivered", "merged")
_FAILING = ("dead_lettered", "filtered", "rejected")


class Downstream:
    def __init__(
        self, settings: DownstreamSettings, output: PipelineOutputSettings, *, peers: Peers
    ) -> None:
        self._peers = peers

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        receiver = questions[0].target
        ids = [question.receipt for question in questions if question.receipt]
        found = (
            (await self._peers.ask(receiver, "outcomes", {"ids": ids}))["packets"] if ids else []
        )
        verdicts = {each["packet_id"]: _verdict(receiver, each) for each in found}
        dropped = Never(f"the input filter of {receiver} dropped the packet")
        return [verdicts[each.receipt] if each.receipt else dropped for each in questions]


def _verdict(receiver: str, outcome: dict[str, Value]) -> str | None:
    id, state, error = outcome["packet_id"], outcome["state"], outcome["error"]
    if state in _PASSING:
        return None
    if state is None:
        return Never(f"{receiver} no longer has its packet {id}")
    if state in _FAILING:
        return Never(f"{receiver}'s packet {id} is {state}" + (f": {error}" if error else ""))
    return f"{receiver}'s packet {id} is still {state}"
