"""The intake job split in two: one pipeline takes and shapes the people, another stores them."""

import re
from collections.abc import Sequence
from pathlib import Path

import attrs

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command
from benchmarks.intake.contender import Site
from benchmarks.intake.contenders import PIPO, pipo

__all__ = ["CHAIN"]

_JOB = Path(pipo.__file__).with_name("intake.pipo").read_text()
_FRONT, _STORE = _JOB.split("output:\n")
_SOURCES = {
    "front": re.sub("(?m)^name: .*", "name: front", _FRONT)
    # It may have its first packet before the other is up.
    + "output: {from: shape, to: pipeline, with: {pipeline: intake}, on_error: {retry: 5}}\n",
    "intake": "pipo: 1\nname: intake\ninput: {via: pipeline, with: {from: [front]}}\noutput:\n"
    + _STORE.replace("from: shape", "from: input"),
}


def _prepare(site: Site) -> list[Command]:
    commands = []
    for name, source in _SOURCES.items():
        (file := site.data / f"{name}.pipo").write_text(source)
        flags = ["--listen", site.port, "--home", site.data / "home"]
        commands.append(Command([site.installed / "bin/pipo", "run", file, *flags]))
    return commands


def _audit(site: Site, *, rows: int, rejected: int, statuses: Sequence[int | None]) -> None:
    if any(status != 0 for status in statuses):
        raise WrongResult(f"they exited with {statuses}")


CHAIN = attrs.evolve(PIPO, name="chain", route="/in/front/people", prepare=_prepare, audit=_audit)
