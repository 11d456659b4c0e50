"""The OAuth server's routes, and the owner's. Discovery does without the SDK, so loads nothing."""

from collections.abc import Callable

from quart import Response, request

from pipo_engine.access.guard import Guard
from pipo_engine.engine import Engine
from pipo_engine.web.api import Endpoint, route_for
from pipo_engine.web.exchange import json_response, request_headers
from pipo_engine.web.routes import JSON, Method, Route, View
from pipo_lang.values import Value
from pipo_mcp.access.agents import SCOPES
from pipo_mcp.access.loading import Loader
from pipo_mcp.access.operations import OPERATIONS

__all__ = ["routes"]

_FORM = "application/x-www-form-urlencoded"
_OPERATION = {each.name: each for each in OPERATIONS}
_OWNERS = (
    Endpoint("GET", "/mcp/grants", _OPERATION["mcp_grants"]),
    Endpoint("POST", "/mcp/grants/<id>/revoke", _OPERATION["revoke_grant"]),
    Endpoint("GET", "/oauth/requests", _OPERATION["oauth_requests"]),
    Endpoint("GET", "/oauth/requests/<id>", _OPERATION["oauth_request"]),
    Endpoint("POST", "/oauth/requests/<id>/approve", _OPERATION["approve_client"]),
    Endpoint("POST", "/oauth/requests/<id>/deny", _OPERATION["deny_client"]),
)


def routes(engine: Engine) -> list[Route]:
    def describing(document: Callable[[str], Value]) -> View:
        async def view() -> Response:
            return json_response(document(engine.part(Guard).sites.origin_of(request_headers())))

        return view

    def exchanging(step: str) -> View:
        async def view() -> Response:
            protocol = await engine.part(Loader).module("pipo_mcp.access.protocol")
            body = await request.get_data()
            exchange = protocol.Exchange(engine, request.scope, request_headers(), body)
            answer = await getattr(exchange, f"answer_{step}")()
            return Response(answer.body, answer.status_code, answer.headers.items())

        return view

    documents = {"protected-resource": _resource, "authorization-server": _server}
    return [
        *(route_for(engine, endpoint) for endpoint in _OWNERS),
        *(
            _open("GET", f"/.well-known/oauth-{name}{suffix}", describing(document))
            for name, document in documents.items()
            for suffix in ("", "/mcp")
        ),
        _open("POST", "/oauth/register", exchanging("register")),
        _open("GET", "/oauth/authorize", exchanging("authorize")),
        _open("POST", "/oauth/token", exchanging("token"), takes=_FORM),
    ]


def _open(method: Method, path: str, view: View, *, takes: str = JSON) -> Route:
    """OAuth has its own discovery and its own errors, so OpenAPI leaves these out."""
    return Route(
        method=method,
        path=path,
        view=view,
        summary="OAuth for MCP clients.",
        credential="none",
        takes=takes,
        while_starting=True,
        is_documented=False,
    )


def _resource(origin: str) -> Value:
    return {
        "resource": f"{origin}/mcp",
        "authorization_servers": [origin],
        "scopes_supported": list(SCOPES),
        "bearer_methods_supported": ["header"],
        "resource_name": "Pipo",
        "resource_documentation": f"{origin}/ui",
    }


def _server(origin: str) -> Value:
    return {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/oauth/authorize",
        "token_endpoint": f"{origin}/oauth/token",
        "registration_endpoint": f"{origin}/oauth/register",
        "scopes_supported": list(SCOPES),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_methods_supported": ["none"],
        "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": True,
    }
