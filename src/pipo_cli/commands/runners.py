"""`pipo runners`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click

from pipo_cli.engine.waiting import NoEngine
from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import UNKNOWN
from pipo_cli.operating.tables import show_table
from pipo_cli.operating.target import operating_options, print_envelope
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.control.client import ask_runner
from pipo_runner.control.registry import Entry, read_entries
from pipo_runner.home import Home

__all__ = ["runners"]

_HANDSHAKE_S = 2
_MOST_AT_ONCE = 32


@click.command()
@operating_options
def runners(invocation: Invocation) -> None:
    """List the runner processes, and whether the engine supervises them. It starts no engine.

    \b
    Examples:
      pipo runners
    """
    describe = partial(_described, invocation.home, _supervised_pids(invocation))
    with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
        found = list(threads.map(describe, read_entries(invocation.home)))
    if invocation.as_json:
        print_envelope(invocation, {"runners": found})
    elif not found:
        invocation.say("no runners")
    else:
        headings = ["NAME", "PID", "PORT", "VERSION", "STATE", ""]
        show_table(invocation, headings, map(_row, found), numeric={"PID", "PORT"})


def _supervised_pids(invocation: Invocation) -> set[int]:
    invocation.engine.may_start = False
    try:
        return {each["pid"] for each in invocation.engine.read("pipelines")["pipelines"]}
    except NoEngine as why:
        invocation.engine.do_without(why)
        return set()


def _described(home: Home, supervised: set[int], entry: Entry) -> dict[str, Value]:
    state, note = "attached" if entry.pid in supervised else "detached", None
    if not entry.is_alive:
        state, note = "stale", "its process is gone"
    elif note := _fault_of(home, entry):
        state = "unreachable"
    return {
        "name": entry.pipeline,
        "pid": entry.pid,
        "port": entry.listen,
        "version": entry.version,
        "state": state,
        "detached": entry.detached,
        "started_at": entry.started_at,
        "note": note,
    }


def _fault_of(home: Home, entry: Entry) -> str | None:
    try:
        hello = ask_runner(home, entry.pipeline, "hello", patience_s=_HANDSHAKE_S)
    except PipoError:
        return "its process does not answer"
    is_itself = (hello["pipeline"], hello["pid"]) == (entry.pipeline, entry.pid)
    return None if is_itself else f"process {hello['pid']} answers in its place"


def _row(runner: Value) -> list[str]:
    return [
        runner["name"],
        str(runner["pid"]),
        str(runner["port"] or UNKNOWN),
        f"v{runner['version']}",
        runner["state"],
        runner["note"] or "",
    ]
