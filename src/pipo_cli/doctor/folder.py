"""The home as a folder: who may use it, and the disk below it."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator

import psutil

from pipo_cli.doctor.findings import Finding, fine, problem, warning
from pipo_cli.doctor.subject import Subject
from pipo_cli.service.environment import environment_file_of
from pipo_engine.access.files import OwnerFiles
from pipo_engine.access.key import key_file
from pipo_engine.approvals.records import Records
from pipo_mcp.access.records import grant_file
from pipo_runner.home import Home

__all__ = ["check_folder"]

_LEAST_FREE = 100 << 20
_AMPLE_FREE = 1 << 30
_IN_MEMORY = frozenset({"tmpfs", "ramfs"})
_REMOTE = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "drvfs", "vboxsf", "afs", "ceph", "lustre"}
    | {"fuse.sshfs", "fuse.glusterfs", "fuse.s3fs", "fuse.rclone", "fuse.gcsfuse"}
)


def check_folder(subject: Subject) -> Iterator[Finding]:
    home = subject.home
    folder = home.path
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder) and os.access(folder, os.R_OK | os.W_OK | os.X_OK)):
        message = f"{folder} is not a folder that you can write to"
        yield problem("home_unusable", message, fix="run as its owner, or pass another --home")
        return
    yield from _of_disk(folder)
    if folder != home.path:
        yield fine(f"{home.path} does not exist yet; the first start makes it")
        return
    yield from _of_permissions(home)


def _of_disk(folder: str) -> Iterator[Finding]:
    mounts = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    above = [point for point in mounts if os.path.commonpath([point, folder]) == point]
    kind = mounts[max(above, key=len)] if above else "an unknown file system"
    move = "stop everything, move the home to a local disk, and set PIPO_HOME"
    if kind in _REMOTE:
        message = f"{folder} is on {kind}, where journals cannot be locked and shared safely"
        yield problem("home_remote", message, fix=move)
    elif kind in _IN_MEMORY:
        yield warning("home_in_memory", f"{folder} is on {kind}, which a reboot empties", fix=move)
    free = shutil.disk_usage(folder).free
    message = f"{folder} is on {kind}, with {free >> 20:,} MiB free"
    if free >= _AMPLE_FREE:
        yield fine(message)
    else:
        finding = problem if free < _LEAST_FREE else warning
        yield finding("disk_low", message, fix="make room, or shorten the pipelines' `retention`")


def _of_permissions(home: Home) -> Iterator[Finding]:
    status = os.stat(home.path)
    if status.st_mode & stat.S_IWOTH:
        message = f"any user can replace the files of {home.path}"
        yield problem("not_private", message, fix=f"chmod o-w {shlex.quote(home.path)}")
    private = [home.run, os.path.dirname(home.log_of("any")), home.bots_file]
    private += [environment_file_of(home), *map(home.folder_of, home.pipeline_names())]
    private += [OwnerFiles(home).owner.path, OwnerFiles(home).logins.path, key_file(home)]
    private += [Records(home).path, grant_file(home).path]
    for path in filter(os.path.exists, private):
        own, word = os.stat(path), shlex.quote(path)
        if own.st_uid != status.st_uid:
            message = f"{path} does not belong to the home's owner, as happens after a sudo"
            yield problem("wrong_owner", message, fix=f"sudo chown -R {status.st_uid} {word}")
        elif own.st_mode & 0o077:
            message = f"{path} is open to other users (mode {stat.S_IMODE(own.st_mode):o})"
            yield problem("not_private", message, fix=f"chmod go= {word}")
