"""The `folder` of a step that may read or write some paths."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import attrs

from pipo_connectors.capabilities.folder import Folder, is_within
from pipo_connectors.capabilities.own_files import OwnFiles, OwnWrites
from pipo_connectors.manifest import Grant
from pipo_connectors.watch.manifest import WatchSettings, split_glob
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.tally import SpillingTally
from pipo_runner.secrets.providers.files import path_of

__all__ = ["folder_for", "grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    folder, settings = folder_for(granting, grants), granting.settings
    if granting.step in granting.graph.inputs:
        folder = attrs.evolve(folder, own=_own_files(granting))
    if isinstance(settings, WatchSettings) and (glob := split_glob(settings.path)):
        # A glob that comes from `env` is only known now.
        folder = attrs.evolve(folder, roots=[folder.absolute(glob[0])])
    from_thread = granting.services.setting.threads.caller
    return {"folder": folder, "tally": SpillingTally, "from_thread": from_thread}


def folder_for(granting: Granting, grants: Sequence[Grant]) -> Folder:
    plan, render, home = granting.graph.plan, granting.render, granting.services.setting.home
    base = os.path.dirname(plan.file)

    def absolute(path: str) -> str:
        return os.path.normpath(os.path.join(base, path))

    roots = [absolute(os.path.dirname(render(each.target))) for each in grants if not each.whole]
    # Where the author keeps their own folder inside the home, only the journals are barred.
    inside_home = all(is_within(os.path.dirname(os.path.realpath(r)), home.path) for r in roots)
    own_files = [os.path.realpath(absolute(name)) for name in (plan.file, *plan.files)]
    own_files += _secret_files(granting.graph.pipeline.secrets.values(), base)
    own_files += _secret_files(granting.services.setting.secret_references, home.path)
    is_all_packet_data = any(not (each.target or each.whole) for each in grants)
    return Folder(
        base=base,
        files=frozenset(absolute(render(each.target)) for each in grants if each.whole),
        roots=roots,
        protected=[*own_files, home.pipelines if inside_home else home.path],
        writable=any(each.kind == "write" for each in grants),
        downloads=os.path.realpath(home.downloads_of(plan.name)) if is_all_packet_data else None,
        writes=granting.services.shared(_own_writes),
    )


def _secret_files(references: Iterable[str], folder: str) -> Iterator[str]:
    for provider, _, address in (each.partition(":") for each in references):
        if provider == "file":
            yield os.path.realpath(path_of(address, folder=folder))


def _own_writes(services: Services) -> OwnWrites:
    return OwnWrites()


def _own_files(granting: Granting) -> OwnFiles:
    grants = [each for grants in granting.graph.plan.grants.values() for each in grants]
    # A path that is all packet data is granted these folders, but does not make them its own.
    shared = {"", *(each.target for each in grants if each.kind == "read" and not each.whole)}
    written = folder_for(
        granting, [each for each in grants if each.kind == "write" and each.target not in shared]
    )
    return OwnFiles(
        files=set(map(os.path.realpath, written.files)),
        folders=set(map(os.path.realpath, written.roots)),
        streams=set(_redirected_streams(granting.services)),
    )


def _redirected_streams(services: Services) -> Iterator[tuple[int, int]]:
    for descriptor in (services.setting.stdout, services.setting.stderr):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                yield status.st_dev, status.st_ino
