"""Put a version in force and see it through, also when the runner has to restart for it."""

import time
from contextlib import suppress

from pipo_cli.operating.cells import counted
from pipo_cli.operating.target import Target
from pipo_cli.reporting import diagnostic_from, refusal
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.control import processes
from pipo_runner.control.client import NoAnswer, ask_runner
from pipo_runner.operations.handling import OperationError

__all__ = ["put_in_force"]

_RESTART_PATIENCE_S = 600


def put_in_force(target: Target, op: str, *, file: str, args: dict[str, Value]) -> None:
    """`file` is what any diagnostics are about."""
    invocation, before = target.invocation, target.read("hello")
    try:
        applied = target.change(op, **args, restart=True)
    except OperationError as error:
        if not error.extra.get("diagnostics"):
            raise
        found = map(diagnostic_from, error.extra["diagnostics"])
        raise refusal(invocation, file, found) from None
    if applied["restarting"]:
        if not invocation.as_json:
            invocation.say(f"restarting for: {', '.join(applied['restarting'])}", err=True)
        _require_version(target, _hello_after_restart(target, before), applied["version"])
    if target.printed_json({"result": applied}):
        return
    if applied["changed"]:
        now = f"{target.name} is now v{applied['version']} (was v{applied['previous']})"
        invocation.announce("ok", now)
    else:
        what = "only secrets" if applied["secrets_changed"] else "nothing"
        invocation.announce("ok", f"{what} changed; {target.name} stays v{applied['version']}")
    if older := applied["pending_older"]:
        invocation.say(f"{counted(older, 'pending packet')} will finish on an older version")
    for warning in applied.get("warnings", ()):
        invocation.announce("warning", f"warning: {warning['message']}", err=True)
        invocation.hint(warning["hint"])


def _hello_after_restart(target: Target, before: Value) -> Value:
    deadline = time.monotonic() + _RESTART_PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(NoAnswer):
            hello = ask_runner(target.invocation.home, target.name, "hello")
            if hello["started_at"] != before["started_at"] and hello["state"] != "starting":
                return hello
        if not processes.is_alive(before["pid"]):
            message = f"{target.name} ended instead of restarting"
            raise PipoError("start_failed", message, hint=f"see `pipo logs {target.name}`")
        time.sleep(0.05)
    message = f"{target.name} has not restarted after {_RESTART_PATIENCE_S // 60} minutes"
    raise PipoError("timeout", message, hint=f"see its log, and `pipo status {target.name}`")


def _require_version(target: Target, hello: Value, version: int) -> None:
    if hello["version"] != version:
        message = f"v{version} could not start, so {target.name} runs v{hello['version']}"
        raise PipoError(
            "start_failed", message, hint=target.read("status")["note"] or "see its log"
        )
