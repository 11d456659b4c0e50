"""A unit of work, and the steps at which it can stand."""

from typing import Literal, NamedTuple

import attrs

from pipo_connectors.capabilities.partitions import BrokerRecord
from pipo_connectors.outputs import Written
from pipo_lang.values import Value
from pipo_runner.flow.lifecycle import PACKET_MOVES, PacketState

__all__ = [
    "BATCH",
    "DEAD_LETTER",
    "OUTPUT",
    "VERIFY",
    "EarlierWrite",
    "Unit",
    "element_name",
    "step_name",
]

# Cursors that are not node ids. No id can begin with $.
OUTPUT = "$output"
BATCH = "$batch"  # it has passed the output's rules, and waits for company
VERIFY = "$verify"
DEAD_LETTER = "$dead_letter"

_STATE_AT: dict[str, PacketState] = {OUTPUT: "writing", BATCH: "writing", VERIFY: "verifying"}
_STEP_NAMES = {OUTPUT: "output", BATCH: "output", VERIFY: "delivered", DEAD_LETTER: "dead_letter"}


def step_name(cursor: str) -> str:
    """A cursor as authors know it."""
    return _STEP_NAMES.get(cursor, cursor)


def element_name(split: str, index: int) -> str:
    """No id has a dot. With a fixed width, no name begins another, and they sort in order."""
    return f"{split}.{index:06}"


class EarlierWrite(NamedTuple):
    """What a unit wrote before it was sent through the output again."""

    key: str
    target: str | None
    result: Value
    receipt: Value
    is_rerun: bool


@attrs.define(eq=False, weakref_slot=False)
class Unit:
    """A packet, a copy of one, or a letter for the dead-letter sink. Times are epoch ms."""

    number: int  # its key in the journal; ascends in the order of arrival
    id: str  # the packet id, and for the other kinds ":" and a branch
    version: int
    input: str
    trigger: str
    source: str
    received_at: int
    data: Value
    place: int = 0  # in the queue: at first its packet's number, and a new one when revived
    state: PacketState = "received"
    cursor: str = ""  # its next step; once it has settled, its last
    hops: int = 0
    attempts: int = 0  # that have failed at this step
    step_at: int = 0  # when it reached this step
    wake_at: int = 0
    kind: Literal["packet", "copy", "letter"] = "packet"
    parent: int = 0  # the number of the unit that it is a copy of
    lane: int = 0  # 0 with neither `order_by` nor a partition
    is_acked: bool = False
    error: dict[str, Value] | None = None
    branch: str = ""  # of a copy: the readers that it was made for, as in "a/items.000002/c"
    iteration: int = 0  # how often a loop has sent it back
    revivals: int = 0  # replays and reruns
    earlier: EarlierWrite | None = None
    meta: dict[str, Value] | None = None  # what its input adds to `meta`
    side: str = ""  # on its way to a join: the source that it comes from
    dedupe_key: str | None = None  # known only as it arrives
    held_key: str | None = None  # of a tap's `dedupe`, while it makes an attempt there
    original: BrokerRecord | None = None  # of a broker's record, once it has died
    held_by: int = 0  # the number of its group, known only as it is merged
    # Known from the output on:
    key: str | None = None
    target: str | None = None  # also at a tap that writes
    claim: str | None = None
    written: Written | None = None
    size: int = 0  # of its stored payloads; bounds how many units are kept in memory

    @property
    def packet_id(self) -> str:
        return self.id[: -len(self.branch) - 1] if self.branch else self.id

    @property
    def call_key(self) -> str:
        """The same for each of its attempts at this node."""
        return f"{self.id}:{self.cursor}"

    @property
    def indexes(self) -> tuple[int, ...]:
        """Of the element that it is or stems from, in each split that it has passed."""
        return tuple([int(part[:6]) for part in self.branch.split(".")[1:]])

    def reach(self, cursor: str, now: int) -> None:
        self.become(_STATE_AT.get(cursor, "processing"))
        self.cursor = cursor
        self.step_at = now
        self.attempts = self.wake_at = 0

    def start_afresh(self, cursor: str, now: int) -> None:
        """Leave its failure behind."""
        if self.error and self.error["code"] == "loop.max":
            self.iteration = 0
        self.error = None
        self.reach(cursor, now)

    def become(self, state: PacketState) -> None:
        assert state in PACKET_MOVES[self.state], (self.state, state)
        self.state = state
