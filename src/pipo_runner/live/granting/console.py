"""The `console` of a step that may print."""

from collections.abc import Sequence

from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting
from pipo_runner.live.terminal import StandardOutput

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    setting, mask = granting.services.setting, granting.graph.mask
    return {
        "console": StandardOutput(mask=mask, descriptor=setting.stdout, own_log=setting.own_log)
    }
