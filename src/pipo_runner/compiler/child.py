"""Compile in a short-lived process, so that a runner never carries the parsers in memory."""

import subprocess
import sys
from typing import NamedTuple

from pipo_lang.diagnostics import Diagnostic
from pipo_lang.errors import PipoError
from pipo_lang.model.structure import structure
from pipo_lang.values import Value, read_stored_json
from pipo_runner.config import Bots, Config
from pipo_runner.home import Home
from pipo_runner.plan import Plan

__all__ = ["Start", "compile_in_child", "prepare_start_in_child"]

_TIMEOUT_S = 60


class Start(NamedTuple):
    diagnostics: list[Diagnostic]
    plan: Plan | None
    config: Config
    bots: Bots


def prepare_start_in_child(path: str, *, home: Home) -> Start:
    """Also reads the home's files. Raises `PipoError` if its config has problems."""
    answer = _ask([path, home.path, "--with-home"])
    config, bots = structure(answer["config"], Config), structure(answer["bots"], Bots)
    return Start(*_compiled(answer), config, bots)


def compile_in_child(
    path: str, *, home: Home, source: str | None = None
) -> tuple[list[Diagnostic], Plan | None]:
    """With `source`, the path only anchors relative paths."""
    flags = [] if source is None else ["--stdin"]
    return _compiled(_ask([path, home.path, *flags], source or ""))


def _ask(arguments: list[str], source: str = "") -> Value:
    # -P: a module in the working folder must not shadow one of Pipo's.
    command = [sys.executable, "-P", "-m", "pipo_runner.compiler", *arguments]
    try:
        # In a group of its own, so that Ctrl-C gives no traceback from it.
        child = subprocess.run(
            command,
            input=source.encode(),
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
    return answer


def _compiled(answer: Value) -> tuple[list[Diagnostic], Plan | None]:
    plan = answer["plan"] and Plan.from_json(answer["plan"])
    return [Diagnostic(**fields) for fields in answer["diagnostics"]], plan
