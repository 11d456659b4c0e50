"""The tools that take a pipeline from a first draft to a start, and stop it."""

from os.path import dirname, realpath
from typing import Annotated, TypedDict

import trio

from pipo_engine.approvals.describing import summary_of
from pipo_engine.operations import approvals, authoring, lifecycle
from pipo_lang.values import Value
from pipo_mcp.tools import refusals
from pipo_mcp.tools.declaring import Call, Paging, Tool, after_a_name, picked, takes

__all__ = ["TOOLS"]


class Approval(approvals.Summary):
    state_now: Annotated[str, "Its state as a pipeline, or `never started`."]


class Approvals(TypedDict):
    auto_approve: bool
    approvals: list[Approval]
    next: str | None


async def _list_approvals(call: Call) -> Value:
    answer = await call.perform("approvals", {"author": call.by, "brief": True})
    own = [
        {**summary_of(each), "state_now": each["pipeline_state"]}
        for each in sorted(answer["approvals"], key=lambda each: each["name"])
        if call.may_see(each["name"]) and each["name"] > call.args.get("after", "")
    ]
    return answer | {"approvals": own, "next": None}


async def _test_pipeline(call: Call) -> Value:
    # Saved fixtures are often real packets, which a text of the agent's could spell any way.
    # Nothing tells whose they are in a folder with several pipelines.
    if call.policy and not (call.is_own or call.args.get("fixtures")):
        if call.policy["redact"]:
            raise refusals.saved_fixtures(f"{call.pipeline} redacts data")
        if await _shares_its_folder(call):
            raise refusals.saved_fixtures(f"{call.pipeline} shares its folder with another")
    return await call.perform("test_pipeline", call.args | {"pipeline": call.pipeline})


async def _shares_its_folder(call: Call) -> bool:
    everyone = (await call.perform("pipelines", {}))["pipelines"]
    folders = await trio.to_thread.run_sync(
        lambda: {each["name"]: realpath(dirname(each["file"])) for each in everyone if each["file"]}
    )
    return folders.pop(call.pipeline, None) in folders.values()


async def _stop_pipeline(call: Call) -> Value:
    if call.pipeline and not call.policy:
        raise refusals.unstarted(call.pipeline)
    return await call.perform("stop", call.args | {"name": call.pipeline, "by": call.by})


TOOLS = (
    Tool(
        name="check_pipo",
        title="Check a pipeline's text",
        description=(
            "Find the mistakes in the text of a .pipo file. It saves and runs nothing. Each "
            "diagnostic has a line, a message and a hint: mend the errors and check again until "
            "`ok` is true. Give `pipeline` if the text names that pipeline's other files, such as "
            "a module or a schema; those of a new one are checked by create_pipeline. The "
            "resources under pipo://docs/ teach the language. Next: test_pipeline."
        ),
        scope="read",
        gate="own_or_open",
        arguments=takes(picked(authoring.Check, "source"), pipeline="optional"),
        results=(authoring.Checked,),
        run=lambda call: call.perform("check_source", call.args | {"pipeline": call.pipeline}),
    ),
    Tool(
        name="test_pipeline",
        title="Test a pipeline",
        description=(
            "Run sample packets through a pipeline in memory, and see each one's outcome, path "
            "and what it would write. Nothing is written or called, and it needs no approval. "
            "Give `source`, `pipeline`, or both to try a change among its files. `fixtures` is a "
            "list of {name, data}; without it, the pipeline's saved ones run. A step that calls "
            "out (http, exec, an agent, Python) takes its answer from `stubs`, by node id. Read "
            "each `outcome`: `passed` only counts those that could run. Next: create_pipeline, "
            "or propose_change for one that runs."
        ),
        scope="read",
        gate="own_or_open",
        is_for_authors=True,
        arguments=takes(
            picked(authoring.Trial, "source", "fixtures", "stubs"),
            pipeline="optional",
            check=authoring.Trial.__attrs_post_init__,
        ),
        results=(authoring.Tested,),
        run=_test_pipeline,
    ),
    Tool(
        name="create_pipeline",
        title="Write a pipeline",
        description=(
            "Save a new pipeline for the human to approve, or replace one of yours that is not "
            "running, files and all. `pipeline` must equal the text's `name:`. `files` maps "
            "relative paths to text, for a module, schemas or fixtures/*.json: at most 32, of "
            "256 KiB each and 1 MiB in all. With errors, nothing is saved. Include an `agent:` "
            "block with `control: true`, `actions` and `edit`, or you cannot watch or mend it. "
            "Every write needs approval anew. Next: ask the human to approve it, unless "
            "`approval.state` is `approved`; then start_pipeline."
        ),
        scope="author",
        gate="new",
        is_for_authors=True,
        arguments=takes(picked(authoring.Create, "source", "files", "reason")),
        results=(authoring.Created,),
        run=lambda call: call.perform(
            "create_pipeline", call.args | {"pipeline": call.pipeline, "by": call.by}
        ),
        is_destructive=True,
    ),
    Tool(
        name="list_approvals",
        title="List your pipelines' approvals",
        description=(
            "List the pipelines that you wrote, each `pending`, `approved` or `rejected`, with "
            "the human's reason in `hint`. Use it after create_pipeline, once the human says that "
            "they have decided; no tool approves. Next: start_pipeline if it is approved, or "
            "create_pipeline again if it is rejected."
        ),
        scope="read",
        arguments=takes(after_a_name(), pipeline="none"),
        results=(Approvals,),
        run=_list_approvals,
        paging=Paging("approvals", lambda last: {"next": last["pipeline"]}),
    ),
    Tool(
        name="start_pipeline",
        title="Start a pipeline",
        description=(
            "Start a pipeline from its file, and wait until it runs. It then takes real input and "
            "has real effects, until it is stopped or `ttl` is over. One that an agent wrote must "
            "be approved first: on `approval_pending`, ask the human rather than trying again. "
            "One that you did not write must list `start` in `agent.actions`. Next: get_status, "
            "or push a first packet."
        ),
        scope="author",
        gate="own_or_open",
        action="start",
        is_for_authors=True,
        arguments=takes(
            picked(authoring.StartForAgent, "ttl"),
            check=authoring.StartForAgent.__attrs_post_init__,
        ),
        results=(lifecycle.Started,),
        run=lambda call: call.perform(
            "start_for_agent", call.args | {"name": call.pipeline, "by": call.by}
        ),
        is_idempotent=True,
        is_open_world=True,
    ),
    Tool(
        name="stop_pipeline",
        title="Stop a pipeline",
        description=(
            "Stop a pipeline, and wait for its end. It first finishes the packets under way, "
            "unless `now` is true; what is pending is kept for the next start. While it is "
            "stopped its senders are turned away, so prefer pause for a short repair. One that "
            "you did not write must list `stop` in `agent.actions`. Next: start_pipeline, or "
            "create_pipeline to rewrite one of yours."
        ),
        scope="author",
        gate="own_or_open",
        action="stop",
        is_for_authors=True,
        arguments=takes(picked(lifecycle.Stop, "now")),
        results=(lifecycle.Info,),
        run=_stop_pipeline,
        is_destructive=True,
        is_idempotent=True,
    ),
)
