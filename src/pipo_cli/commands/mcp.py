"""`pipo mcp`, `pipo mcp connect` and `pipo mcp grants`."""

import sys
from collections.abc import Sequence

import click

from pipo_cli.browser import open_in_browser
from pipo_cli.commands.mcp_stdio import stdio
from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import UNKNOWN, age
from pipo_cli.operating.options import BY, confirm
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import engine_options, print_envelope
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json
from pipo_mcp.access.agents import SCOPES

__all__ = ["mcp"]

_MEANINGS = {
    "read": "see pipelines and their packets",
    "operate": "see and operate pipelines: pause, push, replay and so on",
    "edit": "see and operate pipelines, and propose changes to them",
    "author": "see, operate and change pipelines, and write new ones",
}


@click.group()
def mcp() -> None:
    """Let agents use the engine over MCP, and shut them out again.

    \b
    Examples:
      pipo mcp connect
      pipo mcp grants
      pipo mcp stdio
    """


mcp.add_command(stdio)


@mcp.command()
@click.argument("request_id", metavar="[ID]", required=False)
@click.option("--scope", type=click.Choice(SCOPES), help="Default: the highest that it asked for.")
@click.option(
    "--pipelines", multiple=True, metavar="A,B", help="The only ones it reaches. Default: all."
)
@click.option("--name", help="The agent's name. Default: a free one like the client's.")
@click.option("--deny", is_flag=True, help="Turn it away.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--no-open", is_flag=True, help="Only print the address that ends the login.")
@BY
@engine_options
def connect(
    invocation: Invocation,
    request_id: str | None,
    scope: str | None,
    pipelines: Sequence[str],
    name: str | None,
    deny: bool,
    yes: bool,
    no_open: bool,
    by: str,
) -> None:
    """Finish the login of an MCP client that waits for your consent, or list those that do.

    ID is the end of the address that the client opened in your browser. It may be left out
    if only one waits.

    \b
    Examples:
      pipo mcp connect
      pipo mcp connect --scope operate --pipelines orders,refunds --name ops
      pipo mcp connect 3f9a1c07be52 --deny
    """
    if deny and (scope or pipelines or name is not None):
        hint = "leave out --scope, --pipelines and --name"
        raise PipoError("usage", "--deny grants nothing", hint=hint)
    invocation.engine.ready()
    if request_id is not None:
        request = invocation.engine.read("oauth_request", id=request_id.rpartition("/")[2])
    else:
        waiting = invocation.engine.read("oauth_requests")["requests"]
        is_decided = bool(yes or deny or scope or pipelines or name)
        can_ask = not invocation.as_json and sys.stdin is not None and sys.stdin.isatty()
        if not is_decided and not (can_ask and len(waiting) == 1):
            _list_requests(invocation, waiting)
            return
        request = _the_only(invocation, waiting, is_unseen=yes and not deny)
    _describe(invocation, request)
    if deny:
        outcome, said = invocation.engine.change("deny_client", {"id": request["id"]}), "denied"
    else:
        terms = _terms(invocation, request, scope=scope, pipelines=pipelines, name=name)
        if not yes:
            confirm(invocation, f"let it in as {terms['name']}, with the scope {terms['scope']}")
        approval = {"id": request["id"], "by": by, **terms}
        outcome = invocation.engine.change("approve_client", approval) | terms
        said = f"approved as {terms['name']}"
    if invocation.as_json:
        print_envelope(invocation, outcome)
        return
    ending = "the login ends when the client's browser opens this address, within 60 seconds"
    invocation.announce("ok", f"{said}; {ending}", err=True)
    invocation.say(outcome["redirect"])
    # A refusal is no reason to visit a stranger's site.
    if not no_open and sys.stdout.isatty() and (request["redirect_local"] or not deny):
        open_in_browser(outcome["redirect"])


@mcp.command()
@click.argument("action", metavar="[revoke", type=click.Choice(["revoke"]), required=False)
@click.argument("grant_id", metavar="ID]", required=False)
@BY
@engine_options
def grants(invocation: Invocation, action: str | None, grant_id: str | None, by: str) -> None:
    """List the agents that may use MCP, or end a grant and its tokens at once.

    \b
    Examples:
      pipo mcp grants
      pipo mcp grants revoke g_5b0e7d21c9a4
    """
    if action and not grant_id:
        raise PipoError("usage", "give the id of a grant", hint="`pipo mcp grants` lists them")
    invocation.engine.ready()
    if action:
        result = invocation.engine.change("revoke_grant", {"id": grant_id, "by": by})
    else:
        result = invocation.engine.read("mcp_grants")
    if invocation.as_json:
        print_envelope(invocation, result)
    elif action:
        invocation.announce("ok", f"revoked {grant_id}")
    elif rows := [_grant_row(each) for each in (*result["grants"], *result["tokens"])]:
        show_table(invocation, ["ID", "NAME", "SCOPE", "PIPELINES", "FROM", "LAST USED"], rows)
    else:
        invocation.say("no agent may use MCP yet")


def _the_only(invocation: Invocation, waiting: Sequence[Value], *, is_unseen: bool) -> Value:
    if not waiting:
        hint = "start the login in the MCP client, then run this again"
        raise PipoError("not_found", "no client is waiting", hint=hint)
    # Whoever can reach the engine can be the only one who waits.
    is_local = waiting[0]["sender"] == "this machine" and waiting[0]["redirect_local"]
    if len(waiting) == 1 and (is_local or not is_unseen):
        return waiting[0]
    if not invocation.as_json:
        _list_requests(invocation, waiting)
    why = "several clients wait" if waiting[1:] else "the client may not be on this machine"
    raise PipoError("usage", f"{why}, so give an id", hint="it ends the address in your browser")


def _list_requests(invocation: Invocation, waiting: Sequence[Value]) -> None:
    if invocation.as_json:
        print_envelope(invocation, {"requests": waiting})
    elif waiting:
        rows = [
            [each["id"], each["scope"], each["sender"], each["redirect_host"], _claim_of(each)]
            for each in waiting
        ]
        show_table(invocation, ["ID", "ASKS FOR", "FROM", "TOKEN GOES TO", "CALLS ITSELF"], rows)
        invocation.say("answer one with `pipo mcp connect <id>`", err=True)
    else:
        invocation.say("no client is waiting; start the login in the MCP client first")


def _describe(invocation: Invocation, request: Value) -> None:
    where = "the browser's machine" if request["redirect_local"] else "ANOTHER SITE"
    _show(invocation, "request", f"{request['id']}, from {request['sender']}")
    _show(invocation, "client", f"{_claim_of(request)} (its own claim, not verified)")
    _show(invocation, "token to", f"{request['redirect_host']}, which is {where}")


def _terms(
    invocation: Invocation,
    request: Value,
    *,
    scope: str | None,
    pipelines: Sequence[str],
    name: str | None,
) -> dict[str, Value]:
    """What would be granted, which is also shown."""
    scope, name = scope or request["scope"], request["suggested_name"] if name is None else name
    names = [each.strip() for given in pipelines for each in given.split(",")] or None
    _show(invocation, "name", name)
    _show(invocation, "scope", f"{scope}: {_MEANINGS[scope]}")
    _show(invocation, "pipelines", _reach(names))
    warnings = [
        f"there is no pipeline {each!r} yet"
        for each in names or ()
        if each not in request["pipelines"]
    ]
    if holder := request["taken_names"].get(name.lower()):
        warnings.append(f"{name} is already the name of {holder}; this one will own what it wrote")
    for warning in warnings:
        invocation.announce("warning", f"warning: {warning}", err=True)
    return {"name": name, "scope": scope, "pipelines": names, "share_name": bool(holder)}


def _show(invocation: Invocation, label: str, text: str) -> None:
    invocation.say(f"{label:<10} {text}", err=True)


def _claim_of(client: Value) -> str:
    """Quoted, so that it cannot pass for Pipo's own words."""
    return write_json(client["client_name"])


def _reach(pipelines: Sequence[str] | None) -> str:
    return "all" if pipelines is None else ",".join(pipelines) or "none"


def _grant_row(grant: Value) -> list[str]:
    source = _claim_of(grant) if "id" in grant else "config.yaml"
    fields = [grant.get("id", UNKNOWN), grant["name"], grant["scope"], _reach(grant["pipelines"])]
    return [*fields, source, age(grant.get("last_used_at"))]
