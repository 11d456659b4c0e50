"""Answer the owner's operations on grants and on clients that wait."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from urllib.parse import urlsplit

from pipo_engine.engine import Engine
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, iso_time
from pipo_mcp.access import operations as shapes
from pipo_mcp.access.agents import SCOPES, Agent
from pipo_mcp.access.clients import is_local
from pipo_mcp.access.consents import Consents, Login
from pipo_mcp.access.grants import Grants
from pipo_mcp.access.lent_tokens import LentTokens
from pipo_mcp.access.names import free_name_like, reserved_names, taken_names
from pipo_mcp.access.records import Grant
from pipo_mcp.access.static_tokens import StaticTokens
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]

_MOST_GRANTS = 100


def handlers_for(engine: Engine) -> dict[str, Handler]:
    """Raises `PipoError` for a damaged file, which the next grant would otherwise overwrite."""
    engine.part(Grants).live()
    engine.part(StaticTokens)
    handlers: dict[str, Callable[..., Awaitable[Value]]] = {
        "mcp_grants": _list_grants,
        "revoke_grant": _revoke,
        "oauth_requests": _list_requests,
        "oauth_request": _one_request,
        "approve_client": _approve,
        "deny_client": _deny,
        "lend_mcp_token": _lend,
    }
    return {op: partial(handler, engine) for op, handler in handlers.items()}


async def _list_grants(engine: Engine, _: Nothing, progress: Progress) -> shapes.GrantList:
    static = engine.part(StaticTokens)
    await static.wait_until_read()
    return {
        "grants": [_grant_info(each) for each in engine.part(Grants).live()],
        "tokens": [
            {"name": each.name, "scope": each.scope, "pipelines": _listed(each.pipelines)}
            for each in sorted(static.agents, key=lambda agent: agent.name)
        ],
    }


async def _revoke(
    engine: Engine, args: shapes.RevokeGrant, progress: Progress
) -> shapes.GrantRevoked:
    if not await engine.part(Grants).revoke(args.id, why=f"{args.by} revoked it"):
        hint = "`pipo mcp grants` lists them; a token of config.yaml is removed there"
        raise PipoError("not_found", "no grant has that id", hint=hint)
    return {"revoked": args.id}


async def _list_requests(engine: Engine, _: Nothing, progress: Progress) -> shapes.ClientRequests:
    taken = await taken_names(engine)
    return {"requests": [_described(engine, each, taken) for each in engine.part(Consents).waiting]}


async def _one_request(
    engine: Engine, args: shapes.OneRequest, progress: Progress
) -> shapes.ClientRequest:
    taken = await taken_names(engine)
    return _described(engine, engine.part(Consents).one(args.id), taken)


async def _approve(
    engine: Engine, args: shapes.ApproveRequest, progress: Progress
) -> shapes.Redirect:
    holder = (await taken_names(engine)).get(args.name.lower())
    consents = engine.part(Consents)
    login = consents.one(args.id)
    if args.name.lower() in reserved_names(engine):
        message = f"{args.name} is a name for the owner's own actions"
        raise PipoError("conflict", message, hint="choose another")
    if holder and not args.share_name:
        hint = "choose another, or set share_name to let this client own what that agent wrote"
        raise PipoError("conflict", f"{args.name} is already the name of {holder}", hint=hint)
    if len(engine.part(Grants).live()) + len(consents.promised) >= _MOST_GRANTS:
        hint = "end one with `pipo mcp grants revoke <id>`"
        raise PipoError("conflict", f"there are {_MOST_GRANTS} grants already", hint=hint)
    agent = Agent(name=args.name, scope=args.scope or login.scope, pipelines=args.pipelines)
    engine.log.info(f"{args.by} let an MCP client in as {agent.name}, with the scope {agent.scope}")
    return {"redirect": consents.approve(login.id, agent, by=args.by)}


async def _deny(engine: Engine, args: shapes.OneRequest, progress: Progress) -> shapes.Redirect:
    return {"redirect": engine.part(Consents).deny(args.id)}


async def _lend(engine: Engine, args: shapes.LendToken, progress: Progress) -> shapes.LentToken:
    agent = Agent(name=args.name, scope=args.scope, pipelines=args.pipelines)
    return {"token": engine.part(LentTokens).lend(agent, pid=args.pid)}


def _listed(pipelines: Iterable[str] | None) -> list[str] | None:
    return None if pipelines is None else sorted(pipelines)


def _grant_info(grant: Grant) -> shapes.GrantInfo:
    return {
        "id": grant.id,
        "name": grant.name,
        "client_id": grant.client_id,
        "client_name": grant.client_name,
        "scope": grant.scope,
        "pipelines": _listed(grant.pipelines),
        "approved_by": grant.approved_by,
        "created_at": grant.created_at,
        "last_used_at": grant.last_used_at,
        "expires_at": grant.refresh_expires_at,
    }


def _described(engine: Engine, login: Login, taken: Mapping[str, str]) -> shapes.ClientRequest:
    return {
        "id": login.id,
        "client_id": login.client.id,
        "client_name": login.client.name,
        "redirect_uri": login.redirect_uri,
        "redirect_host": urlsplit(login.redirect_uri).netloc,
        "redirect_local": is_local(login.redirect_uri),
        "sender": login.sender,
        "scope": login.scope,
        "scopes": list(SCOPES),
        "resource": login.resource,
        "expires_at": iso_time(login.expires_at),
        "pipelines": engine.home.pipeline_names(),
        "suggested_name": free_name_like(login.client.name, {*taken, *reserved_names(engine)}),
        "taken_names": dict(taken),
    }
