"""Speak MCP over Streamable HTTP: stateless, one JSON answer to each POST.

The caller has checked the Host, the Origin and the token. This module only translates between
the SDK's types and a `Reach`, which decides everything.
"""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
from mcp.server import lowlevel
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from pipo_engine.engine import Engine
from pipo_lang.values import Value, write_json
from pipo_lang.wording import listed, quoted
from pipo_mcp.access.agents import Agent
from pipo_mcp.reach import Reach, Refusal
from pipo_mcp.resources import catalog
from pipo_mcp.tools.declaring import Tool
from pipo_mcp.tools.schemas import input_schema, output_schema
from pipo_mcp.tools.table import INSTRUCTIONS, TOOLS

__all__ = ["Server"]

Context = ServerRequestContext[Any, Any]

_REACH = "pipo.reach"  # in the ASGI scope
_RESOURCE_ERRORS = {"not_found": -32002, "bad_request": -32002, "forbidden": -32001}


class Server:
    """Get it with `engine.part(Server)`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._tools = [_described(tool) for tool in TOOLS.values()]
        self._sdk: lowlevel.Server[Any] = lowlevel.Server(
            "pipo",
            title="Pipo",
            version=engine.version or "",
            instructions=INSTRUCTIONS,
            get_tool_input_schema=lambda name: input_schema(TOOLS[name]) if name in TOOLS else None,
            on_list_tools=self._list_tools,
            on_call_tool=_call_tool,
            on_list_resources=_list_resources,
            on_list_resource_templates=_list_templates,
            on_read_resource=_read_resource,
        )
        self._sdk.middleware.clear()  # its tracing
        # The SDK's warnings quote requests, and would reach the engine's log unmasked.
        logging.getLogger("mcp").addHandler(logging.NullHandler())

    async def answer(self, scope: Any, receive: Any, send: Any, agent: Agent) -> None:
        authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
        reach = Reach(self._engine, agent, bearer=authorization.partition(" ")[2].strip())
        # One for each request, so that its tasks are the request's own and none outlives it.
        manager = StreamableHTTPSessionManager(self._sdk, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request({**scope, _REACH: reach}, receive, send)

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)


def _reach(context: Context) -> Reach:
    assert context.request
    reach: Reach = context.request.scope[_REACH]
    return reach


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool),
        output_schema=output_schema(tool),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.is_read_only,
            destructive_hint=tool.is_destructive,
            idempotent_hint=tool.is_read_only or tool.is_idempotent,
            open_world_hint=tool.is_open_world,
        ),
    )


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    reach = _reach(context)
    if params.name not in TOOLS:
        message = f"there is no tool {quoted(reach.mask(params.name))}; use {listed(TOOLS)}"
        raise MCPError(types.INVALID_PARAMS, message)
    try:
        result = await reach.call(TOOLS[params.name], params.arguments)
    except Refusal as refusal:
        # Clients hold any structured content to the output schema, which describes success.
        return types.CallToolResult(content=_as_text(refusal.body), is_error=True)
    return types.CallToolResult(content=_as_text(result), structured_content=result)


def _as_text(value: Value) -> list[types.ContentBlock]:
    return [types.TextContent(text=write_json(value))]


async def _list_resources(context: Context, params: object) -> types.ListResourcesResult:
    found = await _of_resources(_reach(context), catalog.listed)
    return types.ListResourcesResult(
        resources=[
            types.Resource(
                uri=each.uri, name=each.name, description=each.description, mime_type=each.mime_type
            )
            for each in found
        ]
    )


async def _list_templates(context: Context, params: object) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(
        resource_templates=[
            types.ResourceTemplate(
                uri_template=each.uri_template,
                name=each.name,
                description=each.description,
                mime_type=each.mime_type,
            )
            for each in catalog.TEMPLATES
        ]
    )


async def _read_resource(
    context: Context, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    found = await _of_resources(_reach(context), lambda reach: catalog.read(reach, params.uri))
    content = types.TextResourceContents(uri=params.uri, text=found.text, mime_type=found.mime_type)
    return types.ReadResourceResult(contents=[content])


async def _of_resources(reach: Reach, read: Callable[[Reach], Awaitable[Any]]) -> Any:
    try:
        return await read(reach)
    except Exception as error:  # noqa: BLE001 - the SDK would quote it to the agent
        body = (await reach.refusal(error)).body
    code = _RESOURCE_ERRORS.get(body["code"], types.INTERNAL_ERROR)
    raise MCPError(code, f"{body['error']}; {body['hint']}", body)
