"""Every operation of a runner. Whatever exposes them reads this table."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

import attrs

from pipo_runner.operations import arguments as takes
from pipo_runner.operations import results as gives

__all__ = ["OPERATIONS", "Operation", "Scope"]

Scope = Literal["read", "operate", "edit"]


@attrs.frozen
class Operation:
    name: str
    description: str
    arguments: type
    result: type
    scope: Scope
    offline: bool = False  # the journal alone can answer it


def _read(name: str, description: str, arguments: type, result: type) -> Operation:
    return Operation(name, description, arguments, result, "read", offline=True)


def _operate(name: str, description: str, arguments: type, result: type) -> Operation:
    return Operation(name, description, arguments, result, "operate")


_ALL = (
    Operation("hello", "Say which runner this is.", takes.Nothing, gives.Hello, "read"),
    _read("status", "Give the state, the counts and the latencies.", takes.Nothing, gives.Status),
    _operate("pause", "Hold all packets, and keep accepting new ones.", takes.Pause, gives.Moved),
    _operate("resume", "End a pause.", takes.Resume, gives.Resumed),
    _operate("drain", "Accept no more, finish what is running, stop.", takes.Nothing, gives.Moved),
    _operate("stop", "Stop now; pending packets wait for a start.", takes.Nothing, gives.Moved),
    _operate("push", "Hand the pipeline one packet.", takes.Push, gives.Placed),
    _operate("trigger", "Fire a timed input now.", takes.Trigger, gives.Triggered),
    _operate("deliver", "Take another pipeline's packets.", takes.Deliver, gives.Delivered),
    Operation(
        "outcomes", "Say how far some packets have got.", takes.Outcomes, gives.Outcomes, "read"
    ),
    _operate("ack", "Confirm a delivery that is checked externally.", takes.Ack, gives.Acked),
    _read("events", "List the journal's events, oldest first.", takes.Events, gives.Events),
    _read("graph", "Give the steps, their edges and their counters.", takes.Nothing, gives.Graph),
    _read("series", "Give throughput, backlog and latency over time.", takes.Series, gives.Series),
    _read(
        "activity",
        "List escalations, resolutions and new versions, newest first.",
        takes.Activity,
        gives.Activity,
    ),
    _read("packets", "List packets, newest first.", takes.Packets, gives.Page),
    _read("dlq", "List dead letters, newest first.", takes.Dlq, gives.Page),
    _read("dlq_groups", "Group the dead letters by cause.", takes.Nothing, gives.DlqGroups),
    _read("packet", "Trace one packet through its steps.", takes.Packet, gives.Trace),
    _read("payloads", "Give all that some packets have held.", takes.Payloads, gives.Payloads),
    _operate(
        "replay", "Run dead letters again from the failed step.", takes.Replay, gives.Replayed
    ),
    _operate("purge", "Delete dead letters for good.", takes.Purge, gives.Purged),
    _operate("rerun", "Run settled packets again from a step.", takes.Rerun, gives.Rerun),
    _operate(
        "resolve", "Decide about escalated or blocked packets.", takes.Resolve, gives.Resolved
    ),
    _read("versions", "List the versions, newest first.", takes.Nothing, gives.Versions),
    _read("version", "Give one version and its text.", takes.Version, gives.VersionInFull),
    _read("diff", "Compare the texts of two versions.", takes.Diff, gives.Diff),
    Operation("apply", "Put a new text in force.", takes.Apply, gives.Applied, "edit"),
    Operation("rollback", "Put an earlier text in force.", takes.Rollback, gives.Applied, "edit"),
    _read("policy", "Say what agents may do with the pipeline.", takes.Nothing, gives.Policy),
    _read("proposals", "List proposed changes, newest first.", takes.Proposals, gives.Proposals),
    _read("proposal", "Give one proposal in full.", takes.Proposal, gives.Proposal),
    Operation(
        "propose",
        "Validate a new text, then apply, hold or reject it.",
        takes.Propose,
        gives.Proposal,
        "edit",
    ),
    Operation(
        "apply_proposal",
        "Put a held proposal in force.",
        takes.ApplyProposal,
        gives.ProposalOutcome,
        "edit",
    ),
    Operation(
        "reject_proposal", "Refuse a held proposal.", takes.RejectProposal, gives.Proposal, "edit"
    ),
)

OPERATIONS: Mapping[str, Operation] = MappingProxyType({each.name: each for each in _ALL})
