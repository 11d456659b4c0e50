"""Compile in a short-lived process, so that a runner never carries the parsers in memory."""

import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from pipo_lang.diagnostics import Diagnostic
from pipo_lang.errors import PipoError
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.compiler.disks import Confined, Disk
from pipo_runner.compiler.requests import COMMAND, Request, answer_from
from pipo_runner.config import Bots, Config
from pipo_runner.home import Home
from pipo_runner.plan import Plan

__all__ = ["Start", "compile_in_child", "prepare_start_in_child"]


class Start(NamedTuple):
    diagnostics: list[Diagnostic]
    plan: Plan | None
    config: Config
    bots: Bots


def prepare_start_in_child(path: str, *, home: Home, confined_to: Disk | None = None) -> Start:
    """Also reads the home's files. Raises `PipoError` if its config has problems."""
    answer = _ask(Request(path, home, confined_to=confined_to, with_home=True))
    config, bots = structure(answer["config"], Config), structure(answer["bots"], Bots)
    return Start(*_compiled(answer), config, bots)


def compile_in_child(
    path: str,
    *,
    home: Home,
    source: str | None = None,
    confined_to: str | Disk | None = None,
    also: Iterable[str] = (),
) -> tuple[list[Diagnostic], Plan | None]:
    """The arguments are those of `compile_file`."""
    if isinstance(confined_to, str):
        confined_to = Confined(confined_to, home=home, also=also)
    return _compiled(_ask(Request(path, home, source=source, confined_to=confined_to)))


def _ask(request: Request) -> Value:
    try:
        # In a group of its own, so that Ctrl-C gives no traceback from it.
        child = subprocess.run(
            COMMAND,
            input=request.encoded(),
            stdout=subprocess.PIPE,
            process_group=0,
            timeout=request.patience_s,
            check=True,
        )
    except subprocess.SubprocessError:
        raise PipoError(
            "internal", "the compiler gave no answer", hint="run `pipo check`"
        ) from None
    return answer_from(child.stdout)


def _compiled(answer: Value) -> tuple[list[Diagnostic], Plan | None]:
    plan = answer["plan"] and Plan.from_json(answer["plan"])
    return [Diagnostic(**fields) for fields in answer["diagnostics"]], plan
