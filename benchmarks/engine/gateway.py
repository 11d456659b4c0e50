"""The intake job, sent to the engine's port instead of the runner's."""

import attrs

from benchmarks.harness.processes import Command
from benchmarks.intake.contender import Site
from benchmarks.intake.contenders import PIPO

__all__ = ["THROUGH_THE_GATEWAY"]


def _prepare(site: Site) -> list[Command]:
    [direct] = PIPO.prepare(site)
    _, _, *file_and_flags = direct.arguments
    return [Command([site.installed / "bin/pipod", *file_and_flags])]


THROUGH_THE_GATEWAY = attrs.evolve(PIPO, name="gateway", title="Gateway", prepare=_prepare)
