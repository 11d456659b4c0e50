"""The tools that change a running pipeline, by way of proposals."""

from typing import Any

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_mcp.tools.declaring import Call, Paging, Tool, after_a_name, picked, takes
from pipo_runner.operations import arguments, results

__all__ = ["TOOLS"]

_MOST_LISTED = 1000


class Proposals(results.Proposals):
    next: str | None


class Rollback(results.Proposal):
    rollback_to: int


async def _propose(call: Call, args: Value) -> Value:
    authorship = await call.perform("authorship", {"name": call.pipeline})
    if authorship["holds_proposals"]:
        args = args | {"hold_because": "an agent wrote this pipeline"}
    return await call.ask("propose", args | {"by": call.by, "by_kind": "agent"})


async def _rollback(call: Call) -> Value:
    number = arguments.Version(version=call.args["version"]).version
    in_force = (await call.ask("policy", {}))["version"]
    if number == in_force:
        hint = f"the resource pipo://pipelines/{call.pipeline}/versions lists the others"
        raise PipoError("invalid_state", f"version {number} is in force already", hint=hint)
    args = {
        "version": number,
        "base_version": in_force,
        "reason": call.args.get("reason") or f"roll back to version {number}",
        "apply": call.args["apply"],
    }
    return await _propose(call, args) | {"rollback_to": number}


async def _get_proposal(call: Call) -> Value:
    if "id" in call.args:
        return await call.ask("proposal", {"id": call.args["id"]})
    limit, after = call.args["limit"], call.args.get("after")
    most = _MOST_LISTED if after else min(limit + 1, _MOST_LISTED)
    answer = await call.ask("proposals", {"state": call.args.get("state"), "limit": most})
    found = [each for each in answer["proposals"] if not after or each["id"] < after]
    next = found[limit - 1]["id"] if len(found) > limit else None
    return answer | {"proposals": found[:limit], "next": next}


def _one_or_a_page(args: Any) -> None:
    if args.id and (args.state or args.after):
        hint = "give id to read one proposal, or state and after to list some"
        raise PipoError("bad_request", "id cannot go with state or after", hint=hint)


TOOLS = (
    Tool(
        name="propose_change",
        title="Propose a change",
        description=(
            "Change a running pipeline. Read the resource pipo://pipelines/<name>/source, edit "
            "only the paths in its `agent.edit`, and send the whole new text, with the `version` "
            "from get_status as `base_version`. It is checked, and dry-run on recent packets if "
            "the pipeline asks for that. Read `state` in the answer. `applied`: new packets use "
            "it, and replay with `current: true` repairs the old. `rejected`: mend `problems`, "
            "`diagnostics` or `verification`, and propose again. With `held_for_approval`, ask "
            "the human to apply it, and see get_proposal. Try the text with check_pipo first."
        ),
        scope="edit",
        arguments=takes(
            picked(arguments.Propose, "base_version", "reason", "apply", source=attrs.NOTHING)
        ),
        results=(results.Proposal,),
        run=lambda call: _propose(call, call.args),
        is_destructive=True,
        is_open_world=True,
    ),
    Tool(
        name="rollback",
        title="Roll back to a version",
        description=(
            "Propose the text of an earlier `version` again, to undo a change that did harm. The "
            "resource pipo://pipelines/<name>/versions lists them. It is a proposal like any "
            "other: what differs must be within `agent.edit`, it may be held for the human, and "
            "it makes a new version. Next: read `state`, as for propose_change."
        ),
        scope="edit",
        arguments=takes(
            picked(arguments.Rollback, "version"), picked(arguments.Propose, "apply", reason=None)
        ),
        results=(Rollback,),
        run=_rollback,
        is_destructive=True,
        is_open_world=True,
    ),
    Tool(
        name="get_proposal",
        title="Read or list proposals",
        description=(
            "With `id`, give one proposal in full: its state, diff, problems and dry run, and the "
            "human's `decision` if they rejected it. Use that to learn whether a held one has "
            "been applied. Without it, list proposals, newest first, optionally in one `state`; "
            "pass `next` as `after` for more. Next: once it is `applied`, replay with `current: "
            "true`; if it is `rejected`, propose_change again."
        ),
        scope="read",
        arguments=takes(
            picked(arguments.Proposal, id=None),
            picked(arguments.Proposals, "state", limit=20),
            after_a_name(),
            check=_one_or_a_page,
        ),
        results=(results.Proposal, Proposals),
        run=_get_proposal,
        paging=Paging("proposals", lambda last: {"next": last["id"]}),
    ),
)
