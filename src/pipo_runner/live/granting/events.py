"""The `journals` of an input that may follow other pipelines."""

from collections.abc import Sequence

from pipo_connectors.manifest import Grant
from pipo_runner.following.journals import HomeJournals
from pipo_runner.live.granting.context import Granting

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    journals = HomeJournals(
        granting.services.setting.home,
        own=granting.graph.plan.name,
        named=[each.target for each in grants if each.target],
        mask=granting.graph.mask,
    )
    return {"journals": journals}
