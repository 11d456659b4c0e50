"""The `console` of a step that may print."""

from collections.abc import Sequence

from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting
from pipo_runner.live.terminal import StandardOutput

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    descriptor = granting.services.setting.stdout
    return {"console": StandardOutput(mask=granting.graph.mask, descriptor=descriptor)}
