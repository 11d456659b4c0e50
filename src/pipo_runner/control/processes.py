"""Tell a process from a later one that was given the same id."""

import os

__all__ = ["boot_id", "is_alive", "start_of"]


def boot_id() -> str | None:
    """After a reboot, a service may well get the same pid at the same tick."""
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read().strip()
    except OSError:
        return None


def start_of(pid: int) -> int | None:
    """When it started, in clock ticks since boot. None where there is no /proc."""
    return int(fields[19]) if (fields := _stat(pid)) else None


def is_alive(pid: int, start: int | None = None, boot: str | None = None) -> bool:
    if boot and boot != boot_id():
        return False
    if fields := _stat(pid):
        return fields[0] not in (b"Z", b"X") and start in (None, int(fields[19]))
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (ProcessLookupError, OverflowError):
        return False
    return pid > 0


def _stat(pid: int) -> list[bytes]:
    """The fields after the program's name, which may itself hold spaces and brackets."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []
