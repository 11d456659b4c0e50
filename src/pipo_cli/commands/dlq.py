"""`pipo dlq list`, `pipo dlq replay` and `pipo dlq purge`."""

from collections.abc import Sequence

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import age, counted, error_text, number, step_name
from pipo_cli.operating.listing_by_default import ListingByDefault
from pipo_cli.operating.older_versions import any_older, hint_afterwards, hint_beforehand
from pipo_cli.operating.options import AFTER, CURRENT, LIMIT, confirm, require_one
from pipo_cli.operating.tables import show_page, show_table
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.values import Value

__all__ = ["dlq"]

_ALL = click.option("--all", "everything", is_flag=True, help="Take every dead letter.")
_GROUP = click.option("--group", metavar="ID", help="Only this group, from `pipo dlq --groups`.")
_CHOICES = "packet ids; --group; --all"


@click.group(cls=ListingByDefault)
def dlq() -> None:
    """List, replay or delete the packets that failed for good. `list` may be left out.

    \b
    Examples:
      pipo dlq orders
      pipo dlq orders --groups
      pipo dlq replay orders --all --current
      pipo dlq purge orders 01JGZ8Q4M7X2V5T9RB3NKD6WCE
    """


@dlq.command("list")
@on_pipeline
@click.option("--groups", is_flag=True, help="List their causes instead, the most frequent first.")
@_GROUP
@LIMIT
@AFTER
def list_(
    invocation: Invocation,
    target: Target,
    groups: bool,
    group: str | None,
    limit: int | None,
    after: str | None,
) -> None:
    """List the dead letters, newest first."""
    if groups:
        if group or limit or after:
            raise click.UsageError("--groups cannot go with --group, --limit or --after.")
        _show_groups(target)
        return
    page = target.read("dlq", group=group, limit=limit, after=after)
    if target.printed_json(page):
        return
    headings = ["PACKET", "FAILED AT", "ATTEMPTS", "VER", "DEAD SINCE", "ERROR"]
    show_page(target, page, headings, [_row(packet) for packet in page["packets"]], "dead letter")
    if page["packets"] and any_older(page, version := target.read("status")["version"]):
        hint_beforehand(target, "dead letters", f"dlq replay {target.name} --all", version)


@dlq.command()
@on_pipeline
@click.argument("ids", nargs=-1)
@_GROUP
@_ALL
@CURRENT
def replay(
    invocation: Invocation,
    target: Target,
    ids: Sequence[str],
    group: str | None,
    everything: bool,
    current: bool,
) -> None:
    """Run dead letters again, each from the step at which it failed."""
    require_one(ids, group, everything, choices=_CHOICES)
    result = target.change(
        "replay", ids=ids or None, group=group, all=everything, current=current, by="cli"
    )
    if target.printed_json({"result": result}):
        return
    invocation.announce("ok", f"replayed {counted(result['replayed'], 'packet')}")
    for skipped in result["skipped"]:
        invocation.announce(
            "warning", f"skipped {skipped['packet_id']}: {error_text(skipped['error'])}"
        )
    hint_afterwards(invocation, result)


@dlq.command()
@on_pipeline
@click.argument("ids", nargs=-1)
@_GROUP
@_ALL
@click.option("--yes", "-y", is_flag=True, help="With --group or --all: do not ask first.")
def purge(
    invocation: Invocation,
    target: Target,
    ids: Sequence[str],
    group: str | None,
    everything: bool,
    yes: bool,
) -> None:
    """Delete dead letters, with their data and their trail."""
    require_one(ids, group, everything, choices=_CHOICES)
    as_of = None
    if not (ids or yes):
        target.read("hello")  # a question is pointless if no runner could act on its answer
        as_of = target.read("status")["last_seq"]
        if total := target.read("dlq", group=group, limit=1)["total"]:
            confirm(invocation, f"delete {counted(total, 'dead letter')} of {target.name} for good")
    result = target.change(
        "purge", ids=ids or None, group=group, all=everything, as_of=as_of, by="cli"
    )
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"purged {counted(result['purged'], 'packet')}")


def _show_groups(target: Target) -> None:
    answer = target.read("dlq_groups")
    if target.printed_json(answer):
        return
    rows = [
        [
            group["id"],
            number(group["count"]),
            step_name(group["node"]),
            age(group["last_at"]),
            ("" if group["pattern"] else "various, such as: ")
            + error_text(group["sample"]["error"]),
        ]
        for group in answer["groups"]
    ]
    if not rows:
        target.invocation.say("no dead letters")
        return
    headings = ["GROUP", "LETTERS", "FAILED AT", "LAST", "ERROR"]
    show_table(target.invocation, headings, rows, numeric={"LETTERS"})
    if left_out := answer["total"] - sum(group["count"] for group in answer["groups"]):
        target.invocation.say(f"and {counted(left_out, 'dead letter')} in smaller groups")


def _row(packet: Value) -> list[str]:
    error = packet["error"] or {}
    return [
        packet["packet_id"],
        step_name(error.get("node") or packet["node"]),
        number(error.get("attempts")),
        f"v{packet['version']}",
        age(packet["updated_at"]),
        error_text(packet["error"]),
    ]
