"""The `program` of a step that may run some."""

import os
from collections.abc import Sequence

from pipo_connectors.capabilities.program import Orphans, Program
from pipo_connectors.capabilities.program.locating import Locator
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting, Services

__all__ = ["grant", "program_for"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    return {"program": program_for(granting, grants)}


def program_for(granting: Granting, grants: Sequence[Grant]) -> Program:
    services, render = granting.services, granting.render
    return Program(
        locator=Locator(
            base=os.path.dirname(granting.graph.plan.file),
            commands=[render(each.target) for each in grants if each.whole],
            beginnings=[render(each.target) for each in grants if not each.whole],
            search_path=services.setting.environ.get("PATH", os.defpath),
        ),
        environ=services.child_environ,
        mask=granting.graph.mask,
        orphans=services.shared(_orphans),
    )


def _orphans(services: Services) -> Orphans:
    return Orphans(are_inherited=os.getpid() == 1)
