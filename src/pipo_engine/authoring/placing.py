"""Put an agent's files in its folder, and touch nothing else that is there. Blocking; no trio.

A new folder appears whole, by one rename. A rewrite goes file by file, since the folder may also
hold the pipeline's data; the record says meanwhile that it is not whole.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from pipo_connectors.capabilities.folder import make_folders, sync_path
from pipo_engine.approvals.records import Record
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.home import AGENT_MARK

__all__ = ["place", "require_room_for", "staged"]


def require_room_for(files: Mapping[str, bytes], folder: Path, old: Record | None) -> None:
    if not os.path.lexists(folder):
        return
    # It tells the agent's folder from one that a human has since made in its place.
    mark = folder / AGENT_MARK
    is_marked = not folder.is_symlink() and mark.is_file()
    if not (old and is_marked and mark.read_bytes() == old.folder_id.encode()):
        message = f"{folder} exists, and no agent wrote it"
        raise PipoError("conflict", message, hint="choose another name")
    leaving = set(_leaving(files, folder, old))
    for name in files:
        blockers = [folder / each for each in PurePosixPath(name).parents]
        blockers = [each for each in blockers if each.is_symlink() or not each.is_dir()]
        if (target := folder / name).is_dir() and not target.is_symlink():
            blockers += [each for each in target.rglob("*") if each.is_symlink() or each.is_file()]
        elif name not in old.files:
            blockers.append(target)
        if any(os.path.lexists(each) and each not in leaving for each in blockers):
            message = f"something that no agent wrote is in the way of {quoted(name)}"
            raise PipoError("conflict", message, hint="give that file another path")


@contextmanager
def staged(files: Mapping[str, bytes], record: Record) -> Iterator[Path]:
    """A hidden folder beside the pipeline's. One that a crash left there is replaced."""
    staging = Path(record.folder).with_name(f".pipo-staging-{record.name}")
    shutil.rmtree(staging, ignore_errors=True)
    make_folders(str(staging.parent))
    staging.mkdir()
    try:
        for name, content in {**files, AGENT_MARK: record.folder_id.encode()}.items():
            make_folders(str((staging / name).parent))
            (staging / name).write_bytes(content)
            sync_path(str(staging / name))
        for folder in {(staging / name).parent for name in files}:
            sync_path(str(folder))
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def place(files: Mapping[str, bytes], staging: Path, folder: Path, old: Record | None) -> None:
    if not (old and os.path.lexists(folder)):
        staging.rename(folder)
        sync_path(str(folder.parent))
        return
    for file in list(_leaving(files, folder, old)):
        file.unlink()
        with suppress(OSError):
            os.removedirs(file.parent)  # the mark keeps the pipeline's folder from being empty
    for name, content in files.items():
        target = folder / name
        make_folders(str(target.parent))
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)  # only empty folders are left in it
        elif _digest(target) not in (None, old.digests.get(name), _digest_of(content)):
            target.rename(target.with_name(f".{target.name}.{secrets.token_hex(4)}.kept"))
        (staging / name).replace(target)
        sync_path(str(target.parent))


def _leaving(files: Mapping[str, bytes], folder: Path, old: Record) -> Iterator[Path]:
    """Those that are left out. One that has changed since holds someone's work, and stays."""
    for name, digest in old.digests.items():
        file = folder / name
        if name not in files and os.path.realpath(file) == str(file) and _digest(file) == digest:
            yield file


def _digest(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
