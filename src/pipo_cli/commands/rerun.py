"""`pipo rerun`."""

from collections.abc import Sequence

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import UNKNOWN, counted, step_name
from pipo_cli.operating.options import CURRENT, require_one
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.values import Value

__all__ = ["rerun"]

_MOST_SKIPPED = 10
_KEEPING_THEIR_KEY = ("to: http", "to: pipeline")


@click.command()
@on_pipeline
@click.argument("ids", nargs=-1)
@click.option("--from", "step", required=True, metavar="NODE", help="A node's id, or `output`.")
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Take the newest N packets.")
@click.option("--since", metavar="DURATION", help="Take the packets of the last 30m, 2h, 7d...")
@click.option("--all", "everything", is_flag=True, help="Take every packet.")
@CURRENT
@click.option("--yes", "-y", is_flag=True, help="Do it. Without this, only the plan is shown.")
def rerun(
    invocation: Invocation,
    target: Target,
    ids: Sequence[str],
    step: str,
    last: int | None,
    since: str | None,
    everything: bool,
    current: bool,
    yes: bool,
) -> None:
    """Run delivered or filtered packets again from a step, with the data they had there.

    \b
    Examples:
      pipo rerun orders --from enrich --since 2h --current
      pipo rerun orders --from output --last 100 --yes
    """
    require_one(
        ids, last or since, everything, choices="packet ids; --last, --since or both; --all"
    )
    chosen = {"from": step, "ids": ids or None, "last": last, "since": since, "all": everything}
    result = target.change("rerun", **chosen, current=current, dry=not yes, by="cli")
    if not target.printed_json({"result": result}):
        _show(invocation, result)


def _show(invocation: Invocation, result: Value) -> None:
    what = f"{counted(result['rerun'], 'packet')} from {step_name(result['from'])}"
    if result["dry"]:
        invocation.say(f"would rerun {what}")
    else:
        invocation.announce("ok", f"rerunning {what}")
    if result["rerun"]:
        path = result["path"]
        rows = [[step_name(each["step"]), each["kind"], each["effect"] or UNKNOWN] for each in path]
        show_table(invocation, ["STEP", "KIND", "EFFECT"], rows)
        if path[-1]["kind"] in _KEEPING_THEIR_KEY:
            why = "the output's key stays the same, so the receiver may ignore the write"
            invocation.announce("warning", why)
    if result["skipped_count"]:
        invocation.announce("warning", f"skipped {counted(result['skipped_count'], 'packet')}")
    for skipped in result["skipped"][:_MOST_SKIPPED]:
        invocation.say(f"  {skipped['packet_id']}: {skipped['reason']}")
    if result["dry"] and result["rerun"]:
        invocation.hint("nothing has run; add --yes to go ahead")
