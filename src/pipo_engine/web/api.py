"""The REST view of the engine's and the runners' operations: one line for each route."""

from typing import Literal, NamedTuple, TypedDict

from quart import Response

from pipo_engine.engine import Engine
from pipo_engine.operations.table import OPERATIONS as ENGINE
from pipo_engine.web.errors import error_response
from pipo_engine.web.exchange import caller_name, given_arguments, json_response
from pipo_engine.web.routes import Method, Route
from pipo_lang.errors import PipoError
from pipo_lang.model.reflection import fields_of
from pipo_lang.values import Value
from pipo_runner.operations.table import OPERATIONS as RUNNER
from pipo_runner.operations.table import Operation

__all__ = ["ENDPOINTS", "Endpoint", "route_for", "routes"]


class Endpoint(NamedTuple):
    method: Method
    path: str  # below /api
    operation: Operation
    status: int = 200
    starts: bool = False  # it readies a pipeline or an engine, which may lack something
    while_starting: bool = False


class Source(TypedDict):
    """Who answered: the pipeline's runner, or its journal if none is up."""

    source: Literal["runner", "journal"]


_ONE = "/pipelines/<name>"
_BOT = "/bots/telegram/<name>"

ENDPOINTS = (
    Endpoint("GET", "/engine", ENGINE["engine"], while_starting=True),
    Endpoint("POST", "/engine/stop", ENGINE["stop_engine"], 202, while_starting=True),
    Endpoint("POST", "/engine/restart", ENGINE["restart_engine"], 202, starts=True),
    Endpoint("POST", "/attach", ENGINE["attach"]),
    Endpoint("GET", "/agent-budget", ENGINE["agent_budget"]),
    Endpoint("GET", "/events", ENGINE["events"]),
    Endpoint("GET", "/sparklines", ENGINE["sparklines"]),
    Endpoint("GET", "/pipelines", ENGINE["pipelines"]),
    Endpoint("POST", "/pipelines", ENGINE["start_file"], 201, starts=True),
    Endpoint("GET", _ONE, ENGINE["pipeline"]),
    Endpoint("POST", f"{_ONE}/start", ENGINE["start"], starts=True),
    Endpoint("POST", f"{_ONE}/restart", ENGINE["restart"], starts=True),
    Endpoint("POST", f"{_ONE}/drain", ENGINE["drain"]),
    Endpoint("POST", f"{_ONE}/stop", ENGINE["stop"]),
    Endpoint("GET", f"{_ONE}/graph", ENGINE["graph"]),
    Endpoint("GET", f"{_ONE}/logs", ENGINE["logs"]),
    Endpoint("GET", f"{_ONE}/activity", ENGINE["activity"]),
    Endpoint("GET", f"{_ONE}/status", RUNNER["status"]),
    Endpoint("GET", f"{_ONE}/series", RUNNER["series"]),
    Endpoint("POST", f"{_ONE}/pause", RUNNER["pause"]),
    Endpoint("POST", f"{_ONE}/resume", RUNNER["resume"]),
    Endpoint("POST", f"{_ONE}/push", RUNNER["push"]),
    Endpoint("POST", f"{_ONE}/trigger", RUNNER["trigger"]),
    Endpoint("POST", f"{_ONE}/ack", RUNNER["ack"]),
    Endpoint("POST", f"{_ONE}/rerun", RUNNER["rerun"]),
    Endpoint("POST", f"{_ONE}/resolve", RUNNER["resolve"]),
    Endpoint("GET", f"{_ONE}/packets", RUNNER["packets"]),
    Endpoint("GET", f"{_ONE}/packets/<packet_id>", RUNNER["packet"]),
    Endpoint("POST", f"{_ONE}/packets/<packet_id>/fixture", ENGINE["save_fixture"], 201),
    Endpoint("GET", f"{_ONE}/dlq", RUNNER["dlq"]),
    Endpoint("GET", f"{_ONE}/dlq/groups", RUNNER["dlq_groups"]),
    Endpoint("POST", f"{_ONE}/dlq/replay", RUNNER["replay"]),
    Endpoint("POST", f"{_ONE}/dlq/purge", RUNNER["purge"]),
    Endpoint("GET", f"{_ONE}/versions", RUNNER["versions"]),
    Endpoint("GET", f"{_ONE}/versions/<version>", RUNNER["version"]),
    Endpoint("GET", f"{_ONE}/diff", RUNNER["diff"]),
    Endpoint("POST", f"{_ONE}/apply", RUNNER["apply"], starts=True),
    Endpoint("POST", f"{_ONE}/rollback", RUNNER["rollback"], starts=True),
    Endpoint("GET", f"{_ONE}/policy", RUNNER["policy"]),
    Endpoint("GET", f"{_ONE}/proposals", RUNNER["proposals"]),
    Endpoint("POST", f"{_ONE}/proposals", RUNNER["propose"]),
    Endpoint("GET", f"{_ONE}/proposals/<id>", RUNNER["proposal"]),
    Endpoint("POST", f"{_ONE}/proposals/<id>/apply", RUNNER["apply_proposal"], starts=True),
    Endpoint("POST", f"{_ONE}/proposals/<id>/reject", RUNNER["reject_proposal"]),
    Endpoint("GET", "/proposals", ENGINE["held_proposals"]),
    Endpoint("GET", "/approvals", ENGINE["approvals"]),
    Endpoint("GET", "/approvals/<name>", ENGINE["approval"]),
    Endpoint("POST", "/approvals/<name>/approve", ENGINE["approve"], starts=True),
    Endpoint("POST", "/approvals/<name>/reject", ENGINE["reject"]),
    Endpoint("GET", "/settings", ENGINE["settings"]),
    Endpoint("POST", "/settings/workspace", ENGINE["set_workspace"]),
    Endpoint("POST", "/settings/agents", ENGINE["set_auto_approve"]),
    Endpoint("GET", "/folders", ENGINE["folders"]),
    Endpoint("GET", "/bots", ENGINE["bots"]),
    Endpoint("POST", _BOT, ENGINE["save_bot"]),
    Endpoint("POST", f"{_BOT}/delete", ENGINE["delete_bot"]),
    Endpoint("POST", f"{_BOT}/test", ENGINE["test_bot"]),
    Endpoint("GET", "/builder/catalog", ENGINE["builder_catalog"]),
    Endpoint("GET", "/builder/agents", ENGINE["builder_agents"]),
    Endpoint("GET", "/builder/files", ENGINE["builder_files"]),
    Endpoint("GET", "/builder/open", ENGINE["builder_open"]),
    Endpoint("GET", "/builder/disk", ENGINE["builder_disk"]),
    Endpoint("GET", "/builder/schema", ENGINE["builder_schema"]),
    Endpoint("POST", "/builder/schema", ENGINE["builder_save_schema"]),
    Endpoint("POST", "/builder/check", ENGINE["builder_check"]),
    Endpoint("POST", "/builder/save", ENGINE["builder_save"]),
    Endpoint("POST", "/builder/samples", ENGINE["builder_samples"]),
    Endpoint("POST", "/builder/test", ENGINE["builder_test"]),
)


def routes(engine: Engine) -> list[Route]:
    return [route_for(engine, endpoint) for endpoint in ENDPOINTS]


def route_for(engine: Engine, endpoint: Endpoint) -> Route:
    operation = endpoint.operation
    is_a_runners = RUNNER.get(operation.name) is operation
    tells_source = is_a_runners and operation.offline
    takes_by = any(field.key == "by" for field in fields_of(operation.arguments))

    async def perform(args: dict[str, Value]) -> Value:
        if not is_a_runners:
            return await engine.perform(operation.name, args)
        asked = {"name": args.pop("name"), "op": operation.name, "args": args}
        answer = await engine.perform("ask", asked)
        return answer["result"] | ({"source": answer["source"]} if tells_source else {})

    async def view(**_: str) -> Response:
        args = await given_arguments(operation.arguments)
        if takes_by and args.get("by") is None:
            args["by"] = caller_name()
        try:
            return json_response(await perform(args), endpoint.status)
        except PipoError as error:
            return error_response(engine, error, to_owner=True, is_of_a_start=endpoint.starts)

    return Route(
        method=endpoint.method,
        path=f"/api{endpoint.path}",
        view=view,
        summary=operation.description,
        name=operation.name,
        arguments=operation.arguments,
        result=(operation.result, Source) if tells_source else operation.result,
        status=endpoint.status,
        while_starting=endpoint.while_starting,
    )
