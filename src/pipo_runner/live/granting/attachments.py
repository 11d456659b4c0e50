"""The files that a step may send: those of its grants, and perhaps the pipeline's downloads."""

from pipo_connectors.capabilities.attachments import Attachments
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.manifest import Grant
from pipo_runner.live.granting.context import Granting
from pipo_runner.live.granting.folders import folder_for

__all__ = ["attachments_for", "downloads_of"]


def attachments_for(granting: Granting) -> Attachments:
    grants = [each for each in granting.graph.plan.grants[granting.step] if each.kind == "read"]
    is_all_packet_data = Grant("read", whole=False) in grants
    downloads = downloads_of(granting, writable=False) if is_all_packet_data else None
    return Attachments(folder_for(granting, grants), downloads)


def downloads_of(granting: Granting, *, writable: bool) -> Folder:
    path = granting.services.setting.home.downloads_of(granting.graph.plan.name)
    return Folder(base=path, files=frozenset(), roots=[path], protected=(), writable=writable)
