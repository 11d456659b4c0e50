"""What Pipo asks of systemctl and loginctl. Everything here blocks, and raises `PipoError`."""

import os
import subprocess
from typing import NamedTuple

from pipo_cli.service.marker import Service
from pipo_lang.errors import PipoError

__all__ = ["LINGER_COMMAND", "UnitState", "is_lingering", "linger", "state_of", "systemctl"]

LINGER_COMMAND = "sudo loginctl enable-linger $USER"

_PATIENCE_S = 30


class UnitState(NamedTuple):
    active: str  # as systemd words it: active, activating, failed, inactive and so on
    is_enabled: bool
    pid: int | None


def systemctl(service: Service, *words: str, longer_s: float = 0) -> str:
    hint = "the service needs systemd 245 or newer; elsewhere, supervise `pipod --idle never`"
    if not service.is_system:
        hint = f"log in as this user, not through su or sudo: {hint}"
    return _run([*service.systemctl, *words], hint=hint, patience_s=_PATIENCE_S + longer_s)


def state_of(service: Service) -> UnitState:
    shown = systemctl(service, "show", "--property=ActiveState,UnitFileState,MainPID", service.unit)
    values = dict(line.partition("=")[::2] for line in shown.splitlines())
    return UnitState(
        active=values.get("ActiveState", "unknown"),
        is_enabled=values.get("UnitFileState") == "enabled",
        pid=int(values.get("MainPID") or 0) or None,
    )


def linger() -> None:
    """Have this user's systemd start at boot and outlive the last logout."""
    if not is_lingering():
        _loginctl("enable-linger")


def is_lingering() -> bool:
    try:
        return _loginctl("show-user", "--property=Linger").strip() == "Linger=yes"
    except PipoError:  # it knows only users who linger or are logged in
        return False


def _loginctl(*words: str) -> str:
    command = ["loginctl", *words, str(os.geteuid())]
    return _run(command, hint=f"run `{LINGER_COMMAND}`", patience_s=_PATIENCE_S)


def _run(command: list[str], *, hint: str, patience_s: float) -> str:
    try:
        ended = subprocess.run(
            [*command, "--no-ask-password"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=patience_s,
        )
    except OSError as error:
        why = str(error.strerror)
    except subprocess.TimeoutExpired:
        why = f"no answer in {patience_s:g} s"
    else:
        if not ended.returncode:
            return ended.stdout
        why = " ".join(ended.stderr.split()) or f"exit status {ended.returncode}"
    raise PipoError("unavailable", f"`{' '.join(command)}` failed: {why}", hint=hint)
