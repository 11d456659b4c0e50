"""Find and signal all that a program started.

Each program leads a session. A process group alone would miss what runs under `timeout` or a
shell's job control. Only a process that starts a session of its own, as a daemon does, gets away.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil

__all__ = ["GUARD", "living_in", "sessions_by_process", "signal_session"]

# Reads a session's id, and kills that session when its input closes: however the runner dies.
# PR_SET_PDEATHSIG would reach only the program itself, and fires when the spawning thread ends.
GUARD = (
    "/bin/sh",
    "-c",
    """trap '' HUP INT TERM
read -r session || exit
read -r _
kill -s KILL -- "-$session"
for file in /proc/[0-9]*/stat; do
  read -r stat < "$file" && set -- ${stat##*) } && [ "$4" = "$session" ] && kill -s KILL -- "-$3"
done""",
)


def sessions_by_process() -> Iterator[tuple[int, int]]:
    for pid in psutil.pids():
        with suppress(OSError):
            yield pid, os.getsid(pid)


def living_in(session: int) -> list[int]:
    living = []
    for pid in [pid for pid, its in sessions_by_process() if its == session]:
        with suppress(psutil.Error):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                living.append(pid)
    return living


def signal_session(session: int, number: int) -> None:
    # By groups, since a signal to a group cannot be outrun by a fork.
    groups = {session}
    for pid in living_in(session):
        with suppress(OSError):
            groups.add(os.getpgid(pid))
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
