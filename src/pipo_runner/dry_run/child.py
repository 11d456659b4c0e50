"""Have a dry run done by a short-lived process, and bound what that may cost its parent.

The request is one line of JSON on the child's input, which then stays open: the child ends when
it closes, so none outlives its parent. `__main__.py` is the other side.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_stored_json, write_json
from pipo_runner.plan import Plan

__all__ = ["Limits", "ask_child", "without_python"]

# Without these, some installations of Python cannot start, or find Pipo.
_FOR_THE_INTERPRETER = ("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH")


@attrs.frozen(kw_only=True)
class Limits:
    seconds: float
    answer_bytes: int
    memory_bytes: int = 1 << 30  # for the child, and again for its function host
    niceness: int = 10


def without_python(plan: Plan) -> Plan:
    """Code that the child never gets cannot run there, whatever else goes wrong."""
    is_sandboxed = plan.bundle and plan.bundle["language"] == "javascript"
    return plan if is_sandboxed else attrs.evolve(plan, bundle=None)


def ask_child(
    job: Literal["try", "verify"], request: Mapping[str, Value], limits: Limits, *, hint: str
) -> Value:
    """Blocks. Raises `PipoError`, with this `hint` if a limit was passed."""
    line = write_json({"job": job, "memory_bytes": limits.memory_bytes, **request}).encode() + b"\n"
    began = time.monotonic()
    status, text = _exchange(line, limits)
    if len(text) > limits.answer_bytes:
        message = f"the dry run's report is larger than {limits.answer_bytes / 2**20:g} MiB"
        raise PipoError("too_large", message, hint=hint)
    if status and time.monotonic() - began >= limits.seconds:
        raise PipoError("timeout", f"the dry run took more than {limits.seconds:g}s", hint=hint)
    if status:
        message = (
            f"the dry run ended without a report (status {status}); "
            f"it may have needed more than {limits.memory_bytes / 2**20:g} MiB"
        )
        raise PipoError("unavailable", message, hint=hint)
    answer = read_stored_json(text)
    if error := answer.get("error"):
        raise PipoError(error["code"], error["message"], hint=error["hint"])
    return answer["result"]


def _exchange(line: bytes, limits: Limits) -> tuple[int, bytes]:
    child = _start()
    assert child.stdin
    assert child.stdout
    deadline = threading.Timer(limits.seconds, child.kill)
    deadline.daemon = True
    try:
        deadline.start()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, os.nice(0) + limits.niceness)
        with suppress(BrokenPipeError):
            child.stdin.write(line)
            child.stdin.flush()
        text = child.stdout.read(limits.answer_bytes + 1)
        if len(text) <= limits.answer_bytes:
            child.wait()
    finally:
        deadline.cancel()
        child.kill()  # its function host then ends by itself
        child.stdout.close()
        with suppress(BrokenPipeError):
            child.stdin.close()
        child.wait()
    return child.returncode, text


def _start() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "pipo_runner.dry_run"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback could quote a packet, unmasked
            env={name: os.environ[name] for name in _FOR_THE_INTERPRETER if name in os.environ},
            process_group=0,
        )
    except OSError as error:
        hint = "check the limits on processes and open files"
        raise PipoError("unavailable", f"the dry run cannot start: {error}", hint=hint) from None
