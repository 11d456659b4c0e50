"""Let packets in while there is room, and tell those who follow one how it ended."""

import math
from collections.abc import Awaitable, Sequence

import attrs
import trio

from pipo_connectors.capabilities.intake import Receipt, Unavailable
from pipo_lang.values import Value
from pipo_runner.flow.advance import advance
from pipo_runner.flow.moves import ARRIVED, Transition
from pipo_runner.flow.units import Unit
from pipo_runner.journal.ids import PacketIds
from pipo_runner.live.commits import Commits, Committed, Ticket
from pipo_runner.live.recording import Recording
from pipo_runner.live.steering import Steering
from pipo_runner.live.versions import Versions
from pipo_runner.live.waiting import Clock

__all__ = ["Admission", "InputIntake"]

_ROOM_WAIT_MS = 50


@attrs.define(eq=False)
class _Follower:
    receipt: Receipt
    settled: trio.Event = attrs.Factory(trio.Event)


@attrs.define(eq=False)
class Admission:
    _versions: Versions
    _commits: Commits
    _recording: Recording
    _steering: Steering
    _ids: PacketIds
    _now: Clock
    # Packets that are in the journal, or on their way into it:
    pending: int = 0
    accepted: int = 0
    _followers: dict[str, _Follower] = attrs.Factory(dict)

    async def offer(
        self, input: str, items: Sequence[Value], source: str, follow: bool, trigger: str = ""
    ) -> list[Receipt]:
        if self.pending + len(items) > self._versions.in_force.pipeline.buffer.max:
            # Senders that are refused at once come straight back, and starve delivery.
            await self._commits.finished.wait(at_most_ms=_ROOM_WAIT_MS)
        self._require_room(len(items))

        graph, now, numbers = self._versions.in_force, self._now(), self._recording.numbers
        via, is_paused = trigger or graph.inputs[input].via, bool(self._steering.paused_reason)
        moves: list[Transition] = []
        receipts, accepted = [], len(items)
        for data in items:
            number, id = next(numbers), self._ids.next(now)
            unit = Unit(number, id, graph.version, input, via, source, now, data, number)
            move = advance(graph, unit, ARRIVED, now, is_paused=is_paused)
            moves += self._recording.with_offspring([move]) if move.born else (move,)
            if unit.state == "rejected":
                accepted -= 1
                receipts.append(_rejection(unit))
            else:
                receipts.append(receipt := Receipt(id))
                if follow:
                    self.follow(receipt)
        ticket = self._commits.add_arrivals(moves)
        self.pending += len(items)
        self.accepted += accepted
        await ticket.done.wait()
        if ticket.error:
            self.accepted -= accepted
            raise Unavailable(ticket.error.message, hint="send it again later")
        return receipts

    def requeue(self, families: Sequence[Sequence[Transition]]) -> Ticket:
        """Revived packets join the back of the queue. They were let in once, so none is refused."""
        for family in families:
            place = next(self._recording.numbers)
            for move in family:
                move.unit.place = place
        ticket = self._commits.add_arrivals([move for family in families for move in family])
        self.pending += len(families)
        return ticket

    def follow(self, receipt: Receipt) -> None:
        self._followers[receipt.packet_id] = _Follower(receipt)

    async def settled(self, receipts: Sequence[Receipt], within: float) -> None:
        try:
            with trio.move_on_after(within):
                for receipt in receipts:
                    if follower := self._followers.get(receipt.packet_id):
                        await follower.settled.wait()
        finally:
            for receipt in receipts:
                self._followers.pop(receipt.packet_id, None)

    def committed(self, commit: Committed) -> None:
        moves = (*commit.arrivals, *commit.progress, *commit.amended)
        ended = [move.unit for move in moves if move.next is None]
        ended += [move.unit for move in commit.refused]
        self.pending -= [unit.kind for unit in ended].count("packet")
        if self._followers:
            for unit in ended:
                self._tell(unit.id, unit)
            for unit in (move.unit for move in moves if move.unit.state == "escalated"):
                self._tell(unit.packet_id, unit)

    @property
    def is_followed(self) -> bool:
        return bool(self._followers)

    def dismiss_followers(self) -> None:
        """Nothing more will settle in this run."""
        while self._followers:
            self._followers.popitem()[1].settled.set()

    def _tell(self, id: str, unit: Unit) -> None:
        if follower := self._followers.pop(id, None):
            follower.receipt.state = unit.state
            follower.receipt.error = (unit.error or {}).get("message")
            follower.settled.set()

    def _require_room(self, count: int) -> None:
        pipeline = self._versions.in_force.pipeline
        if self._steering.ending:
            raise Unavailable(self._steering.why_it_ends, hint="send it again once it has started")
        if self.accepted + count > (limit := pipeline.lifetime.max_packets or math.inf):
            raise Unavailable(
                f"that is beyond lifetime.max_packets ({self.accepted} of {limit} are accepted)",
                hint="raise lifetime.max_packets, and start the pipeline again",
            )
        if self.pending + count > pipeline.buffer.max:
            raise Unavailable(
                f"the buffer is full ({self.pending} of {pipeline.buffer.max} packets)",
                hint="send it again later, or raise buffer.max",
            )


def _rejection(unit: Unit) -> Receipt:
    assert unit.error
    return Receipt(unit.id, "rejected", unit.error["message"], unit.error["rule"])


class InputIntake:
    """One input's share of the admission: it can offer packets in its own name, and no more."""

    def __init__(self, admission: Admission, input: str, *, capacity: int) -> None:
        self.capacity = capacity
        self._admission = admission
        self._input = input

    def offer(
        self, items: Sequence[Value], *, source: str, follow: bool = False
    ) -> Awaitable[list[Receipt]]:
        return self._admission.offer(self._input, items, source, follow)

    async def settled(self, receipts: Sequence[Receipt], *, within: float) -> None:
        await self._admission.settled(receipts, within)
