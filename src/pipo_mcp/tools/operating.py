"""The tools that act on a running pipeline and its packets."""

from typing import Any

from pipo_lang.errors import PipoError
from pipo_mcp.tools.declaring import Tool, asks, picked, takes
from pipo_runner.operations import arguments, results

__all__ = ["TOOLS"]


def _ids_or_one(args: Any) -> None:
    if bool(args.ids) == bool(args.packet_id):
        hint = "give exactly one of: ids; packet_id"
        raise PipoError("bad_request", "resolve needs one choice of packets", hint=hint)


TOOLS = (
    Tool(
        name="push",
        title="Push a packet",
        description=(
            "Hand a running pipeline one packet, as if its input had received it. It is real: "
            "every step runs and the output is written, so try data with test_pipeline first. "
            "Each call makes a new packet, and the answer means stored, not yet delivered. Give "
            "`input` if the pipeline has several. Next: inspect_packet with the `packet_id`."
        ),
        scope="operate",
        action="push",
        arguments=takes(picked(arguments.Push, "data", "source", "input")),
        results=(results.Placed,),
        run=asks("push"),
        is_open_world=True,
    ),
    Tool(
        name="replay",
        title="Replay dead letters",
        description=(
            "Run dead letters again from the step that failed, once the cause is gone. Give "
            "either `ids` from list_dlq or `all: true`. A packet stays on the version that it "
            "failed on, so after a fix through propose_change pass `current: true`. Next: "
            "inspect_packet or list_dlq, to see that they were delivered."
        ),
        scope="operate",
        action="replay",
        arguments=takes(
            picked(arguments.Replay, "ids", "all", "current"),
            check=lambda args: arguments.require_one(args.ids, args.all, choices="ids; all"),
        ),
        results=(results.Replayed,),
        run=asks("replay", caller_as="by"),
        is_open_world=True,
    ),
    Tool(
        name="rerun",
        title="Rerun settled packets",
        description=(
            "Run delivered or filtered packets again from the step `from`, such as after a fix "
            "(with `current: true`); dead letters take replay instead. Choose them by `ids`, by "
            "`last` and/or `since`, or with `all`. It repeats calls and spending, and replaces "
            "rows or appends again, so call it with `dry: true` first: `path` shows each effect. "
            "Next: get_status, until nothing is pending."
        ),
        scope="operate",
        action="rerun",
        arguments=takes(
            picked(arguments.Rerun, "from", "ids", "last", "since", "all", "current", "dry"),
            check=arguments.Rerun.__attrs_post_init__,
        ),
        results=(results.Rerun,),
        run=asks("rerun", caller_as="by"),
        is_destructive=True,
        is_open_world=True,
    ),
    Tool(
        name="ack",
        title="Confirm a delivery",
        description=(
            "Confirm that a packet has arrived, in a pipeline whose `delivered.check` is "
            "`external`. Use it only when you have seen it at its destination: it then counts as "
            "delivered for good. inspect_packet with state `verifying` lists those that wait. "
            "Next: inspect_packet, to see it delivered."
        ),
        scope="operate",
        action="ack",
        arguments=takes(picked(arguments.Ack, "packet_id")),
        results=(results.Acked,),
        run=asks("ack", caller_as="by"),
        is_idempotent=True,
    ),
    Tool(
        name="pause",
        title="Pause a pipeline",
        description=(
            "Hold all packets where they are. The pipeline goes on accepting new ones, and loses "
            "none. Use it to stop failures from piling up while you mend their cause. The pause "
            "outlasts restarts. Next: resume."
        ),
        scope="operate",
        action="pause",
        arguments=takes(),
        results=(results.Moved,),
        run=asks("pause", reason="agent"),
        is_idempotent=True,
    ),
    Tool(
        name="resume",
        title="Resume a pipeline",
        description=(
            "End a pause, so that the held packets go on. See `paused_reason` in get_status "
            "first: someone else may have had a reason. After a fix, `current: true` moves the "
            "waiting packets to the version in force. It never goes over a spent budget; only a "
            "human can allow that. Next: get_status."
        ),
        scope="operate",
        action="resume",
        arguments=takes(picked(arguments.Resume, "current")),
        results=(results.Resumed,),
        run=asks("resume", over_budget=False),
        is_idempotent=True,
        is_open_world=True,
    ),
    Tool(
        name="resolve",
        title="Resolve escalated packets",
        description=(
            "Decide about packets that wait for a decision, which inspect_packet lists with state "
            "`escalated` or `blocked`. `retry` runs the step again (after a fix, with `current: "
            "true`), `dead_letter` keeps the packet for a later replay, and `drop` discards it "
            "for good. Give `ids`, or one `packet_id`. Next: inspect_packet, to see the outcome."
        ),
        scope="operate",
        arguments=takes(
            picked(arguments.Resolve, "action", "current", "reason", ids=None),
            picked(arguments.Ack, packet_id=None),
            check=_ids_or_one,
        ),
        results=(results.Resolved,),
        run=asks("resolve", caller_as="by", by_kind="agent"),
        is_destructive=True,
        is_open_world=True,
    ),
)
