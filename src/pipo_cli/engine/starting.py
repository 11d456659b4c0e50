"""Get a ready engine, starting one if need be. Of any number of commands, only one starts it."""

import fcntl
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

from pipo_cli.engine.waiting import (
    START_PATIENCE_S,
    STOP_PATIENCE_S,
    Found,
    NoEngine,
    answering_engine,
    ticks,
    wait_until_gone,
)
from pipo_cli.service.marker import Service, service_of
from pipo_cli.service.systemd import state_of
from pipo_lang.errors import PipoError
from pipo_runner.home import ENGINE, Home
from pipo_runner.log_file import open_log

__all__ = [
    "USUAL_PORT",
    "Flags",
    "Ready",
    "engine_of_service",
    "ready_engine",
    "turn_to_start",
    "wait_until_ready",
]

Flags = Mapping[str, str | int | None]  # of `pipod`

USUAL_PORT = 4747

_MOST_REASON_BYTES = 64 << 10
_REASON = re.compile(r"^pipod: (.*(?:\n  .*)*)(?:\nhint: (.*))?", re.MULTILINE)
_SEE_LOG = "see `pipo logs engine`"


class Ready(NamedTuple):
    found: Found
    is_new: bool = False
    taken_port: int | None = None  # the one that it would have had


def ready_engine(home: Home, flags: Flags) -> Ready:
    """The flags count only for a new one. Raises `NoEngine`."""
    if found := wait_until_ready(home):
        return Ready(found)
    if service := service_of(home):
        if found := engine_of_service(service, START_PATIENCE_S):
            return Ready(found)
        message = f"the engine is not running, and the service {service.unit} owns this home"
        raise NoEngine("engine_down", message, hint=f"start it with `{service.start_command}`")
    try:
        with turn_to_start(home):
            found = wait_until_ready(home)
            return Ready(found) if found else _start(home, flags)
    except OSError as error:
        message = f"the engine could not start: {error.filename or home.path}: {error.strerror}"
        hint = "pass --home with a folder that you can write to"
        raise NoEngine("engine_down", message, hint=hint) from None


def wait_until_ready(home: Home) -> Found | None:
    """None if there is no engine, or once a stopping one has gone. Raises `NoEngine`."""
    for _ in ticks(START_PATIENCE_S):
        found = answering_engine(home)
        if not found or found.state == "ready":
            return found
        if found.state == "stopping":
            wait_until_gone(home, found.presence)
            return wait_until_ready(home)
    raise _lateness()


def engine_of_service(service: Service, patience_s: float) -> Found | None:
    """None unless systemd runs one. Its process is there well before the engine is listed."""
    for _ in ticks(patience_s):
        if found := wait_until_ready(Home(service.home)):
            return found
        try:
            if not state_of(service).pid:
                return None
        except PipoError:
            return None
    message = f"the service's engine was not ready within {patience_s}s"
    raise NoEngine("timeout", message, hint=f"see `{service.log_command}`")


@contextmanager
def turn_to_start(home: Home) -> Iterator[None]:
    """While it lasts, no other command starts an engine."""
    home.make_run_folder()
    descriptor = os.open(home.run, os.O_RDONLY)
    try:
        # If the holder is suspended, go ahead: the engine's own claim still admits only one.
        for _ in ticks(STOP_PATIENCE_S + START_PATIENCE_S):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
        yield
    finally:
        os.close(descriptor)


def _start(home: Home, flags: Flags) -> Ready:
    port, log = _usual_port(), home.log_of(ENGINE)
    given = {"home": home.path, "usual-port": port, **flags}
    # -P: a module in the working folder must not shadow one of Pipo's.
    command = [sys.executable, "-P", "-m", "pipo_cli.daemon", "--background"]
    command += [f"--{name}={value}" for name, value in given.items() if value is not None]
    with open(open_log(log), "wb") as output, open(log, "rb") as said:
        said.seek(0, os.SEEK_END)
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        for _ in ticks(START_PATIENCE_S):
            has_ended = child.poll() is not None
            if found := wait_until_ready(home):
                break
            if has_ended:
                raise _failure(said, child.returncode)
        else:
            raise _lateness()
    if found.presence.pid != child.pid:  # a `pipod` was quicker
        return Ready(found)
    is_elsewhere = port not in (0, found.presence.listen) and flags.get("listen") is None
    return Ready(found, True, port if is_elsewhere and not _has_own_port(home) else None)


def _usual_port() -> int:
    given = os.environ.get("PIPO_ENGINE_PORT", "")
    return int(given) if re.fullmatch("[0-9]{1,5}", given) and int(given) < 65536 else USUAL_PORT


def _has_own_port(home: Home) -> bool:
    from pipo_runner.config.loading import load_config

    with suppress(PipoError):
        return load_config(home).engine.listen is not None
    return False


def _failure(said: BinaryIO, exit_code: int) -> NoEngine:
    text = said.read(_MOST_REASON_BYTES).decode(errors="replace")
    if reason := _REASON.search(text):
        why, hint = reason[1], reason[2]
    else:
        # The traceback of an exception group has a frame drawn around it.
        lines = re.findall(r"\w.*", text)
        why, hint = lines[-1] if lines else f"it exited with {exit_code}", None
    return NoEngine("engine_down", f"the engine could not start: {why}", hint=hint or _SEE_LOG)


def _lateness() -> NoEngine:
    message = f"the engine was not ready within {START_PATIENCE_S}s"
    return NoEngine("timeout", message, hint=f"it may still come up; {_SEE_LOG}")
