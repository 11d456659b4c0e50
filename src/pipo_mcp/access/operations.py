"""The operations with which the owner lets agents in and shuts them out."""

from typing import Annotated, TypedDict

import attrs

from pipo_lang.model.fields import Limits
from pipo_mcp.access.agents import Scope
from pipo_runner.operations.arguments import By, Nothing
from pipo_runner.operations.table import Operation

AgentName = Annotated[
    str,
    "The agent's name: a letter or digit, then up to 63 of those, dots, underscores or hyphens.",
    Limits(pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"),
]
Pipelines = Annotated[
    list[Annotated[str, Limits(pattern="^[a-z0-9][a-z0-9-]*$", maxLength=255)]] | None,
    "The names of up to 100 pipelines that it reaches. Default: all.",
    Limits(maxItems=100),
]


@attrs.frozen(kw_only=True)
class OneGrant:
    id: Annotated[str, "A grant's id.", Limits(minLength=1, maxLength=200)]


@attrs.frozen(kw_only=True)
class OneRequest:
    id: Annotated[str, "The id of a client's request.", Limits(minLength=1, maxLength=200)]


@attrs.frozen(kw_only=True)
class RevokeGrant(OneGrant):
    by: By = "cli"


@attrs.frozen(kw_only=True)
class ApproveRequest(OneRequest):
    name: AgentName
    scope: Annotated[Scope | None, "What it may do. Default: the request's `scope`."] = None
    pipelines: Pipelines = None
    share_name: Annotated[
        bool, "Whether it may have another agent's name, and so own what that one wrote."
    ] = False
    by: By = "cli"


@attrs.frozen(kw_only=True)
class LendToken:
    name: AgentName
    scope: Annotated[Scope, "What it may do."] = "read"
    pipelines: Pipelines = None
    pid: Annotated[int, "The process with which the token ends.", Limits(minimum=1, maximum=2**31)]


class TokenInfo(TypedDict):
    name: str
    scope: Scope
    pipelines: list[str] | None


class GrantInfo(TokenInfo):
    id: str
    client_id: str
    client_name: Annotated[str, "The client's own claim, which nobody has checked."]
    approved_by: str
    created_at: str
    last_used_at: str | None
    expires_at: Annotated[str, "When it ends, unless the client refreshes it before."]


class GrantList(TypedDict):
    grants: list[GrantInfo]
    tokens: Annotated[list[TokenInfo], "Those of config.yaml that could be read."]


class GrantRevoked(TypedDict):
    revoked: str


class ClientRequest(TypedDict):
    id: str
    client_id: str
    client_name: Annotated[str, "The client's own claim, which nobody has checked."]
    redirect_uri: Annotated[str, "Where the code for the token will be sent."]
    redirect_host: str
    redirect_local: Annotated[bool, "Whether that is the machine on which the browser runs."]
    sender: Annotated[str, "Where the request came from: `this machine`, `a proxy` or an address."]
    scope: Annotated[Scope, "The highest that it asked for, or else `read`."]
    scopes: list[Scope]
    resource: str
    expires_at: str
    pipelines: Annotated[list[str], "The pipelines that there are to choose from."]
    suggested_name: Annotated[str, "Like the client's name, and no other agent's."]
    taken_names: Annotated[dict[str, str], "What has each other name, in lower case."]


class ClientRequests(TypedDict):
    requests: list[ClientRequest]


class Redirect(TypedDict):
    redirect: Annotated[str, "Open this in the client's browser, within 60 seconds."]


class LentToken(TypedDict):
    token: str


OPERATIONS = (
    Operation("mcp_grants", "List the agents that may use /mcp.", Nothing, GrantList, "read"),
    Operation("revoke_grant", "End a grant and its tokens.", RevokeGrant, GrantRevoked, "edit"),
    Operation("oauth_requests", "List the clients that wait.", Nothing, ClientRequests, "read"),
    Operation("oauth_request", "Describe a client that waits.", OneRequest, ClientRequest, "read"),
    Operation("approve_client", "Let a waiting client in.", ApproveRequest, Redirect, "edit"),
    Operation("deny_client", "Turn a waiting client away.", OneRequest, Redirect, "edit"),
    Operation("lend_mcp_token", "Lend a process a token for /mcp.", LendToken, LentToken, "edit"),
)
