"""The `folder` of a step that may read or write some paths."""

import os
from collections.abc import Sequence

from pipo_connectors.capabilities.folder import Folder, is_within
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting

__all__ = ["folder_for", "grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    return {"folder": folder_for(granting, grants)}


def folder_for(granting: Granting, grants: Sequence[Grant]) -> Folder:
    plan, render, home = granting.graph.plan, granting.render, granting.services.setting.home
    base = os.path.dirname(plan.file)

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(base, path))

    roots = [absolute(os.path.dirname(render(each.target))) for each in grants if not each.whole]
    # Where the author keeps their own folder inside the home, only the journals are barred.
    inside_home = all(is_within(os.path.dirname(os.path.realpath(r)), home.path) for r in roots)
    own_files = [os.path.realpath(absolute(name)) for name in (plan.file, *plan.files)]
    return Folder(
        base=base,
        files=frozenset(absolute(render(each.target)) for each in grants if each.whole),
        roots=roots,
        protected=[*own_files, home.pipelines if inside_home else home.path],
        writable=any(each.kind == "write" for each in grants),
    )
