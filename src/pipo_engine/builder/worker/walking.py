"""Find the workspace's `.pipo` files, within bounds of depth, number and time."""

import functools
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from pipo_engine.builder import storage
from pipo_engine.builder.bounds import Bounds
from pipo_lang.errors import PipoError
from pipo_lang.loading import load
from pipo_lang.values import Value

__all__ = ["list_files"]

_SKIPPED = ("node_modules", "fixtures", "__snapshots__", "target")
_DEEPEST = 4
_MOST = 500
_WALK_S = 5
_READ_S = 8  # those that are left get their names at the next walk


def list_files(bounds: Bounds) -> Value:
    root, until = bounds.workspace, time.monotonic() + _WALK_S
    found, is_cut = [], False
    for entry in _entries(bounds):
        if is_cut := time.monotonic() > until:
            break
        with suppress(OSError, PipoError):
            if entry.name.endswith(".pipo") and entry.is_file() and bounds.admits(entry.path):
                status = entry.stat()
                found.append((entry.path, status.st_ctime_ns, status.st_size))
    until = time.monotonic() + _READ_S
    files = [
        {
            "file": each[0],
            "rel": os.path.relpath(each[0], root),
            "name": _name_in(*each) if time.monotonic() < until else None,
        }
        for each in sorted(found)[:_MOST]
    ]
    return {"workspace": root, "files": files, "more": is_cut or len(found) > _MOST}


def _entries(bounds: Bounds) -> Iterator[os.DirEntry[str]]:
    """The shallowest first."""
    folders = deque([(bounds.workspace, 0)])
    while folders:
        folder, depth = folders.popleft()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                yield entry
                is_wanted = not entry.name.startswith(".") and entry.name not in _SKIPPED
                if is_wanted and depth < _DEEPEST and entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, depth + 1))


@functools.lru_cache(maxsize=2 * _MOST)
def _name_in(file: str, changed_at: int, size: int) -> str | None:
    with suppress(PipoError):
        match load(storage.read(file) or b"").value:
            case {"name": str(name)}:
                return name[:200]
    return None
