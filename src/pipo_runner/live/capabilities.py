"""Turn a step's grants into the objects that it is handed."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pipo_connectors.capabilities.console import Console
from pipo_connectors.capabilities.folder import Folder, is_within
from pipo_connectors.capabilities.routes import Routes
from pipo_connectors.manifest import Grant
from pipo_runner.home import Home
from pipo_runner.plan import Plan

if TYPE_CHECKING:
    from pipo_connectors.capabilities.web import Clients

__all__ = ["capabilities_for"]


def capabilities_for(
    step: str,
    plan: Plan,
    *,
    render: Callable[[str], str],
    home: Home,
    console: Console,
    routes: Routes | None,
    clients: Callable[[], "Clients"],
) -> dict[str, object]:
    """Keyword arguments for the step's implementation."""
    grants = plan.grants[step]
    kinds = {grant.kind for grant in grants}
    capabilities: dict[str, object] = {}
    if "listen" in kinds:
        capabilities["routes"] = routes
    if "print" in kinds:
        capabilities["console"] = console
    if paths := [grant for grant in grants if grant.kind in ("read", "write")]:
        capabilities["folder"] = _folder(paths, plan, render, home)
    if "call" in kinds:
        from pipo_connectors.capabilities.web import Web  # most pipelines call nothing

        origins = [render(grant.target) for grant in grants if grant.kind == "call"]
        capabilities["web"] = Web(clients(), origins)
    return capabilities


def _folder(
    grants: Sequence[Grant], plan: Plan, render: Callable[[str], str], home: Home
) -> Folder:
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
