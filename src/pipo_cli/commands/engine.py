"""`pipo engine start`, `stop`, `restart` and `status`."""

import time
from datetime import datetime

import click

from pipo_cli.engine.ending import restart_engine, stop_engine
from pipo_cli.engine.starting import USUAL_PORT
from pipo_cli.engine.waiting import Found, answering_engine
from pipo_cli.invocation import Invocation, common_options
from pipo_cli.operating.cells import span
from pipo_cli.operating.options import time_span
from pipo_cli.service.marker import service_of
from pipo_cli.spinner import spinner
from pipo_engine.presence import Presence, find_engine
from pipo_lang.values import Value
from pipo_lang.wording import listed

__all__ = ["engine"]

_NOT_RUNNING = "the engine is not running"


@click.group()
def engine() -> None:
    """Start, stop, restart or describe the engine. Other commands start it when they need it.

    \b
    Examples:
      pipo engine start --ttl 8h
      pipo engine status
      pipo engine stop
    """


@engine.command()
@click.option(
    "--ttl", type=time_span, metavar="TIME", help="End its pipelines and stop after this long."
)
@click.option(
    "--listen",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help=f"The port for webhooks and the API. 0 takes a free one. Default: {USUAL_PORT}.",
)
@click.option("--host", metavar="ADDRESS", help="Where it listens. Default: 127.0.0.1.")
@common_options
def start(invocation: Invocation, **flags: str | int | None) -> None:
    """Start the engine in the background. One that is running is left as it is."""
    ready = invocation.engine.ready(flags)
    presence = ready.found.presence
    unused = [f"--{name}" for name, value in flags.items() if value is not None]
    if unused and not ready.is_new:
        ignored = f"{listed(unused, 'and')} cannot change a running engine"
        invocation.announce("warning", f"warning: {ignored}", err=True)
        invocation.hint("run `pipo engine stop` first")
    result = "started" if ready.is_new else "already_running"
    fields = {"result": result, "pid": presence.pid, "listen": presence.listen}
    if _printed_json(invocation, "up", **fields, home=presence.home):
        return
    verb = "has started" if ready.is_new else "is already running"
    invocation.announce("ok", f"the engine {verb} {_whereabouts(presence)}")
    if code := invocation.engine.read("owner_setup")["setup_code"]:
        invocation.say(f"it has no owner yet; the setup code is {code}")
        invocation.hint("`pipo owner reset --username <name>` sets one up from here")


@engine.command()
@common_options
def stop(invocation: Invocation) -> None:
    """Drain the pipelines that are not detached, then stop. The next engine starts them again."""
    if not (presence := find_engine(invocation.home)):
        if not _printed_json(invocation, "down", stopped=False, note=_NOT_RUNNING):
            invocation.say(_NOT_RUNNING)
        return
    with spinner(invocation, "stopping the engine"):
        left = stop_engine(invocation.home, presence)
    notes = []
    if names := left.get("pipelines"):
        notes.append(f"drained until the next engine starts: {', '.join(names)}")
    if names := left.get("detached"):
        notes.append(f"still running: {', '.join(names)}")
    if service := service_of(invocation.home):
        notes.append(
            "systemd leaves it stopped until the service next starts, and no command starts it: "
            f"`{service.start_command}` does"
        )
    note = {"note": "; ".join(notes)} if notes else {}
    if not _printed_json(invocation, "down", stopped=True, pid=presence.pid, **note):
        invocation.announce("ok", f"the engine has stopped (process {presence.pid})")
        for line in notes:
            invocation.say(line)


@engine.command()
@common_options
def restart(invocation: Invocation) -> None:
    """Start the engine again, with the installed code and config.yaml as it now is.

    It keeps its options, its port and its environment variables.
    """
    with spinner(invocation, "restarting the engine"):
        restarted = restart_engine(invocation.home)
    if not restarted:
        if not _printed_json(invocation, "down", restarted=False, note=_NOT_RUNNING):
            invocation.say(_NOT_RUNNING)
        return
    answer, presence = restarted
    fields = {"from": answer["from"], "pid": presence.pid, "listen": presence.listen}
    if not _printed_json(invocation, "up", restarted=True, **fields, pipelines=answer["pipelines"]):
        invocation.announce("ok", f"the engine has restarted {_whereabouts(presence)}")


@engine.command()
@common_options
def status(invocation: Invocation) -> None:
    """Say whether the engine is running, and where. This starts none."""
    if not (found := answering_engine(invocation.home)):
        if not _printed_json(invocation, "down"):
            invocation.say("engine: down")
            if service := service_of(invocation.home):
                invocation.hint(f"start it with `{service.start_command}`")
        return
    about, fields = found.about, _described(found)
    if _printed_json(invocation, "up", **fields):
        return
    invocation.say(f"engine: {found.state} {_whereabouts(found.presence)}")
    invocation.say(f"home: {about['home']}")
    invocation.say(f"uptime: {span(fields['uptime'])}")
    invocation.say(f"pipelines: {about['pipelines']:,}")
    idle = about["idle"]
    invocation.say(f"sleeps: {'never' if idle == 'never' else f'after {idle} with nothing to do'}")
    if ends := about["ttl_expires_at"]:
        invocation.say(f"ends: {ends}")
    if about["code_changed"]:
        invocation.hint("another version of Pipo is installed now; `pipo engine restart` runs it")


def _described(found: Found) -> dict[str, Value]:
    about = found.about
    kept = ("started_at", "ttl_expires_at", "idle", "pipelines", "home", "code_changed")
    uptime = time.time() - datetime.fromisoformat(about["started_at"]).timestamp()
    return {
        "pid": about["pid"],
        "listen": about["listen"],
        "gateway": about["listen"] is not None,
        "state": found.state,
        "uptime": max(int(uptime), 0),
        **{key: about[key] for key in kept},
    }


def _whereabouts(presence: Presence) -> str:
    where = f"at {presence.local_url}" if presence.local_url else "with no gateway"
    return f"{where} (process {presence.pid})"


def _printed_json(invocation: Invocation, state: str, /, **fields: Value) -> bool:
    if invocation.as_json:
        invocation.print_json({"ok": True, "engine": state, **fields}, indent=False)
    return invocation.as_json
