"""The operations with which a human decides on what agents have written."""

from typing import Annotated, NotRequired, TypedDict

import attrs

from pipo_engine.approvals.records import State
from pipo_engine.operations.lifecycle import Named, Started, Trouble
from pipo_lang.model.fields import Limits
from pipo_runner.operations.arguments import AlsoCalled, By
from pipo_runner.operations.table import Operation


@attrs.frozen(kw_only=True)
class ListApprovals:
    author: Annotated[
        str | None, "The only agent to list.", Limits(maxLength=200), AlsoCalled("by")
    ] = None
    brief: Annotated[bool, "Whether to leave out the effects and the contents."] = False


@attrs.frozen(kw_only=True)
class Show(Named):
    whole: Annotated[bool, "Whether to give the text of files over 64 KiB too."] = False


@attrs.frozen(kw_only=True)
class Approve(Named):
    hash: Annotated[
        str,
        "The current_hash that was shown with the files: all 64 digits.",
        Limits(pattern="^[0-9a-f]{64}$"),
    ]
    start: Annotated[bool, "Whether to start it too."] = False
    by: By = "control"


@attrs.frozen(kw_only=True)
class Reject(Named):
    reason: Annotated[
        str | None, "Why, for the agent: up to 2,000 characters.", Limits(maxLength=2000)
    ] = None
    by: By = "control"


class Content(TypedDict):
    path: str
    size: int
    text: str | None  # null above 64 KiB, unless asked for whole
    missing: NotRequired[bool]


class Effect(TypedDict):
    kind: str
    target: str
    place: str
    enforced: bool


class Approval(TypedDict):
    name: str
    file: str
    files: list[str]
    by: str
    reason: str | None
    hash: str  # of the files that `state` is about
    state: State
    requested_at: str
    decided_at: str | None
    decided_by: str | None
    note: str | None
    current_hash: str
    changed: bool
    effective: State
    pipeline_state: str
    effects: NotRequired[dict[str, list[str]]]  # the places, by kind
    reach: NotRequired[list[Effect]]  # the same in words
    contents: NotRequired[list[Content]]
    obstacle: NotRequired[Trouble]  # why it cannot be approved as it is


class Summary(TypedDict):
    pipeline: str
    file: str
    state: State
    changed_since_approval: bool
    by: str
    requested_at: str
    decided_by: str | None
    decided_at: str | None
    hint: str


class Approvals(TypedDict):
    auto_approve: bool
    approvals: list[Approval]


class Decided(TypedDict):
    approval: Approval


class Approved(Decided):
    pipeline: Started | None


OPERATIONS = (
    Operation("approvals", "List what agents have written.", ListApprovals, Approvals, "read"),
    Operation("approval", "Give an agent's files and their effects.", Show, Approval, "read"),
    Operation("approve", "Let the files that were shown run.", Approve, Approved, "edit"),
    Operation(
        "reject", "Refuse an agent's pipeline until it is rewritten.", Reject, Decided, "edit"
    ),
)
