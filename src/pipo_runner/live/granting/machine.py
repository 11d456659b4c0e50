"""The `machine` of an input that may read this machine's figures."""

from collections.abc import Sequence

from pipo_connectors.capabilities.machine import Machine
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    return {"machine": Machine()}
