"""The version of Pipo that is on disk. After an upgrade, a running process has an older one."""

import importlib
from importlib import metadata

__all__ = ["installed_version"]


def installed_version() -> str | None:
    """None in the midst of an upgrade."""
    importlib.invalidate_caches()
    try:
        return metadata.version("pipo-pipelines")
    except metadata.PackageNotFoundError:
        return None
