"""`pipo proposals`: list them, and `show`, `propose`, `apply` and `reject`."""

from collections.abc import Sequence

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import age, counted
from pipo_cli.operating.options import BY, LIMIT
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.errors import PipoError
from pipo_lang.values import Value

__all__ = ["proposals"]

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MOST_PACKETS = 10
# What each action needs, and what else it takes.
_ACTIONS = {
    None: ((), ("--state", "--limit")),
    "show": (("ID",), ()),
    "propose": (("FILE", "--reason"), ("--base", "--hold")),
    "apply": (("ID",), ()),
    "reject": (("ID", "--reason"), ()),
}


@click.command()
@on_pipeline
@click.argument("action", required=False, type=click.Choice([*filter(None, _ACTIONS)]))
@click.argument("subject", required=False, metavar="[ID|FILE]")
@click.option(
    "--state",
    type=click.Choice(["validated", "verified", "applied", "rejected"]),
    help="The only state to list.",
)
@LIMIT
@click.option("--reason", help="With propose and reject: why, for the record.")
@click.option("--base", metavar="N", help="With propose: its base version. Default: the latest.")
@click.option("--hold", is_flag=True, help="With propose: validate it, and do not apply it.")
@BY
def proposals(
    invocation: Invocation,
    target: Target,
    action: str | None,
    subject: str | None,
    by: str,
    **options: Value,
) -> int:
    """List the changes that were proposed for a pipeline, or deal with one.

    \b
    Examples:
      pipo proposals orders
      pipo proposals orders show pr_01JGZ8Q4M7X2V5T9RB3NKD6WCE
      pipo proposals orders apply pr_01JGZ8Q4M7X2V5T9RB3NKD6WCE
      pipo proposals orders reject pr_01JGZ8Q4M7X2V5T9RB3NKD6WCE --reason "wrong host"
      pipo proposals orders propose next.pipo --reason "retry on 503" --hold
    """
    _require_fitting(action, subject, options)
    match action:
        case "show":
            proposal = target.read("proposal", id=subject, definition=True)
            source = {"source": proposal["source"]}
            proposal["source"] = proposal.pop("definition")
            if not target.printed_json({"proposal": proposal} | source):
                _show(invocation, proposal)
        case "propose":
            return _propose(target, str(subject), by, options)
        case "apply":
            return _apply(target, target.change("apply_proposal", id=subject, by=by))
        case "reject":
            proposal = target.change("reject_proposal", id=subject, reason=options["reason"], by=by)
            if not target.printed_json({"proposal": proposal}):
                invocation.announce("ok", f"rejected {proposal['id']}")
        case _:
            _list(target, target.read("proposals", state=options["state"], limit=options["limit"]))
    return 0


def _require_fitting(action: str | None, subject: str | None, options: dict[str, Value]) -> None:
    needed, optional = _ACTIONS[action]
    given = {f"--{name}" for name, value in options.items() if value} | (
        {"ID", "FILE"} if subject else set()
    )
    hint = "see `pipo proposals --help`"
    for name in needed:
        if name not in given:
            code = "bad_request" if name == "--reason" else "usage"
            raise PipoError(code, f"{action} needs {name}", hint=hint)
    for name in sorted(given - {"ID", "FILE", *needed, *optional}):
        raise PipoError("usage", f"{name} does not go with {action or 'a list'}", hint=hint)


def _list(target: Target, result: Value) -> None:
    if target.printed_json(result):
        return
    rows = [
        [
            each["id"],
            _state(each),
            _versions(each),
            _author(each),
            age(each["created_at"]),
            each["reason"],
        ]
        for each in result["proposals"]
    ]
    if rows:
        headings = ["ID", "STATE", "VERSION", "AUTHOR", "CREATED", "REASON"]
        show_table(target.invocation, headings, rows)
    else:
        target.invocation.say("no proposals")


def _propose(target: Target, file: str, by: str, options: dict[str, Value]) -> int:
    from pipo_lang.loading import source_text
    from pipo_runner.edited_file import EditedFile

    proposal = target.change(
        "propose",
        source=source_text(EditedFile.read(file).source),
        base_version=options["base"] or target.read("policy")["version"],
        reason=options["reason"],
        apply=not options["hold"],
        by=by,
    )
    has_failed = proposal["state"] == "rejected" or "apply_error" in proposal
    if not target.printed_json({"ok": not has_failed, "proposal": proposal}):
        _show(target.invocation, proposal, file=file)
    return int(has_failed)


def _apply(target: Target, result: Value) -> int:
    is_applied = "proposal" in result
    if target.printed_json({"ok": is_applied, "result": result}):
        pass
    elif is_applied:
        now = f"{target.name} is now v{result['version']} (was v{result['previous']})"
        target.invocation.announce("ok", now)
    else:
        _show(target.invocation, result)
    return int(not is_applied)


def _show(invocation: Invocation, proposal: Value, *, file: str = "proposed") -> None:
    from pipo_cli.reporting import diagnostic_from, diagnostic_text

    decider = f" by {proposal['decided_by']}" if proposal["decided_by"] else ""
    invocation.say(f"{proposal['id']}  {_state(proposal)}{decider}  {_versions(proposal)}")
    invocation.say(f"from {_author(proposal)}, {age(proposal['created_at'])}: {proposal['reason']}")
    if proposal["changed_paths"]:
        invocation.say(f"changes {', '.join(proposal['changed_paths'])}")
    if proposal["diff"]:
        invocation.say()
    for line in proposal["diff"].split("\n")[:-1]:
        invocation.say(line, colour=_COLOURS.get(line[:1]))

    problems = [
        line
        for each in proposal["problems"]
        for line in (f"{each['code']}: {each['message']}", f"  {each['hint']}")
    ]
    diagnostics = [diagnostic_text(file, diagnostic_from(each)) for each in proposal["diagnostics"]]
    _section(invocation, "problems", problems)
    _section(invocation, "diagnostics", [line for each in diagnostics for line in each.split("\n")])
    _section(invocation, "dry run", _dry_run(proposal))
    was = "" if proposal["held_for_approval"] else "was "
    _section(invocation, f"{was}held because", proposal["held_because"])
    if proposal["decision"] and not problems:
        _section(invocation, "rejected because", [proposal["decision"]])
    if hint := proposal.get("apply_error", proposal).get("hint"):
        invocation.hint(hint)


def _dry_run(proposal: Value) -> list[str]:
    if not (report := proposal["verification"]):
        is_due = proposal["verify"] and proposal["held_for_approval"]
        return [f"not yet; applying it first replays the {proposal['verify']}"] if is_due else []
    outcomes = ", ".join(f"{report[key]:,} {key}" for key in ("passed", "filtered", "diverged"))
    lines = [f"{counted(report['replayed'], 'packet')} replayed: {outcomes}"]
    for kind, lead in (("reasons", ""), ("warnings", "warning: ")):
        packets = [packet for packet in report["packets"] if packet.get(kind)]
        lines += [
            f"{lead}{packet['packet_id']} at {each['step']}: {each['code']}: {each['message']}"
            for packet in packets[:_MOST_PACKETS]
            for each in packet[kind]
        ]
        if len(packets) > _MOST_PACKETS:
            lines.append(f"and {len(packets) - _MOST_PACKETS:,} more, which --json lists")
    return lines


def _section(invocation: Invocation, title: str, lines: Sequence[str]) -> None:
    if lines:
        invocation.say()
        invocation.say(f"{title}:")
    for line in lines:
        invocation.say(f"  {line}")


def _state(proposal: Value) -> str:
    return str(proposal["state"]) + " (held)" * bool(proposal["held_for_approval"])


def _versions(proposal: Value) -> str:
    applied = f" to v{proposal['applied_version']}" if proposal["applied_version"] else ""
    return f"v{proposal['base_version']}{applied}"


def _author(proposal: Value) -> str:
    return str(proposal["author"]) + " (agent)" * bool(proposal["author_kind"] == "agent")
