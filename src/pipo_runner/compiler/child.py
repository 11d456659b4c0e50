"""Compile in a short-lived process, so that a runner never carries the parsers in memory."""

import subprocess
import sys

from pipo_lang.diagnostics import Diagnostic
from pipo_lang.errors import PipoError
from pipo_lang.values import read_stored_json
from pipo_runner.home import Home
from pipo_runner.plan import Plan

__all__ = ["compile_in_child"]

_TIMEOUT_S = 60


def compile_in_child(
    path: str, *, home: Home, source: str | None = None
) -> tuple[list[Diagnostic], Plan | None]:
    """With `source`, the path only anchors relative paths."""
    # -P: a module in the working folder must not shadow one of Pipo's.
    command = [sys.executable, "-P", "-m", "pipo_runner.compiler", path, home.path]
    if source is not None:
        command.append("--stdin")
    try:
        # In a group of its own, so that Ctrl-C gives no traceback from it.
        child = subprocess.run(
            command,
            input=(source or "").encode(),
            stdout=subprocess.PIPE,
            process_group=0,
            timeout=_TIMEOUT_S,
            check=True,
        )
    except subprocess.SubprocessError:
        raise PipoError(
            "internal", "the compiler gave no answer", hint="run `pipo check`"
        ) from None
    answer = read_stored_json(child.stdout)
    if error := answer.get("error"):
        raise PipoError(error["code"], error["message"], hint=error["hint"])
    plan = answer["plan"] and Plan.from_json(answer["plan"])
    return [Diagnostic(**fields) for fields in answer["diagnostics"]], plan
