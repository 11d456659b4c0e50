"""Shell scripts as programs, and whether the processes that they name are still there."""

import os
from contextlib import suppress

import psutil

ENVIRON = {"PATH": os.environ["PATH"]}


def sh(script, *args, **settings):
    """A `with:` block. The script sees `args` as $1, $2 and so on."""
    return {"command": "sh", "args": ["-c", script, "sh", *args], **settings}


def pids_in(file):
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


def living(pids):
    alive = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                alive.append(pid)
    return alive
