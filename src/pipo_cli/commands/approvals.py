"""`pipo approvals`, and its `show`, `approve` and `reject`."""

import os
import sys

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.approvals import show_approval, state_of
from pipo_cli.operating.listing_by_default import ListingByDefault
from pipo_cli.operating.options import BY
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import engine_options, print_envelope
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["approvals"]


@click.group(cls=ListingByDefault)
def approvals() -> None:
    """List, read, approve or reject the pipelines that agents wrote. `list` may be left out.

    \b
    Examples:
      pipo approvals
      pipo approvals approve orders --start
      pipo approvals reject orders --reason "do not run programs"
    """


@approvals.command("list")
@engine_options
def list_(invocation: Invocation) -> None:
    """List what agents have written, newest first."""
    result = invocation.engine.read("approvals", brief=not invocation.as_json)
    if invocation.as_json:
        print_envelope(invocation, result)
        return
    if rows := [_row(each) for each in result["approvals"]]:
        show_table(invocation, ["PIPELINE", "APPROVAL", "AGENT", "STATE", "FOLDER", "REASON"], rows)
    else:
        invocation.say("no agent has written a pipeline")
    if result["auto_approve"]:
        invocation.announce("warning", "auto-approve is on: agents need no approval", err=True)


@approvals.command()
@click.argument("name")
@engine_options
def show(invocation: Invocation, name: str) -> None:
    """Print a pipeline's files, what it can reach, and the hash to approve."""
    approval = _read(invocation, name)
    if invocation.as_json:
        print_envelope(invocation, {"approval": approval})
    else:
        show_approval(invocation, approval)


@approvals.command()
@click.argument("name")
@click.option("--hash", "shown", metavar="HASH", help="The hash that `show` gave. Do not ask.")
@click.option("--start", is_flag=True, help="Start it too.")
@BY
@engine_options
def approve(invocation: Invocation, name: str, shown: str | None, start: bool, by: str) -> None:
    """Show a pipeline's files and effects, and ask whether exactly those may run."""
    if shown is None:
        shown = _confirmed_hash(invocation, name)
    args = {"name": name, "hash": shown, "start": start, "by": by}
    result = invocation.engine.change("approve", args, label=f"approving {name}")
    if invocation.as_json:
        print_envelope(invocation, result)
        return
    outcome = "and running" if result["pipeline"] else "and its agent may start it"
    invocation.announce("ok", f"{name} is approved ({shown[:12]}), {outcome}")


@approvals.command()
@click.argument("name")
@click.option("--reason", metavar="TEXT", help="Why. The agent sees it.")
@BY
@engine_options
def reject(invocation: Invocation, name: str, reason: str | None, by: str) -> None:
    """Refuse a pipeline until its agent writes it again. This stops nothing that is running."""
    result = invocation.engine.change("reject", {"name": name, "reason": reason, "by": by})
    if invocation.as_json:
        print_envelope(invocation, result)
        return
    invocation.announce("ok", f"{name} is rejected")
    if result["approval"]["pipeline_state"] not in ("never started", "stopped", "failed"):
        invocation.hint(f"it has not been stopped; `pipo stop {name}` does that")


def _row(approval: Value) -> list[str]:
    name, by, state = approval["name"], approval["by"], approval["pipeline_state"]
    folder = os.path.dirname(approval["file"])
    return [name, state_of(approval), by, state, folder, approval["reason"] or ""]


def _read(invocation: Invocation, name: str) -> Value:
    return invocation.engine.read("approval", name=name, whole=True)


def _confirmed_hash(invocation: Invocation, name: str) -> str:
    if invocation.as_json or not all(each and each.isatty() for each in (sys.stdin, sys.stdout)):
        hint = f"read `pipo approvals show {name}`, then pass the hash that it gives as --hash"
        raise PipoError("usage", "there is no terminal on which to ask", hint=hint)
    approval = _read(invocation, name)
    show_approval(invocation, approval)
    if obstacle := approval.get("obstacle"):
        raise PipoError("invalid_state", "it cannot be approved as it is", hint=obstacle["hint"])
    if not click.confirm(f"Let {name} run?"):
        hint = f"`pipo approvals reject {name} --reason ...` tells the agent why"
        raise PipoError("error", "nothing was approved", hint=hint)
    return str(approval["current_hash"])
