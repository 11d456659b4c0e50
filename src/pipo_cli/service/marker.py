"""The note in a home that a service runs its engine, so that no command starts another.

Every command that needs an engine reads it, so this imports little.
"""

import json
import os

import attrs

from pipo_runner.home import Home

__all__ = ["Service", "marker_of", "service_of"]


@attrs.frozen(kw_only=True)
class Service:
    home: str
    unit_file: str
    is_system: bool  # else it belongs to a user's own systemd
    search_path: str = os.defpath  # the unit's PATH
    listen: int | None = None  # if the unit names a port in place of the config's

    @property
    def unit(self) -> str:
        return os.path.basename(self.unit_file)

    @property
    def systemctl(self) -> list[str]:
        return ["systemctl"] if self.is_system else ["systemctl", "--user"]

    @property
    def start_command(self) -> str:
        return self.command("start")

    @property
    def log_command(self) -> str:
        return f"journalctl {'--unit' if self.is_system else '--user-unit'} {self.unit}"

    def command(self, verb: str) -> str:
        return " ".join([*self.systemctl, verb, self.unit])


def marker_of(home: Home) -> str:
    return os.path.join(home.path, "service.json")


def service_of(home: Home) -> Service | None:
    """None also if the marker is damaged, came with a copy of the home, or has lost its unit."""
    try:
        with open(marker_of(home), "rb") as file:
            service = Service(**json.load(file))
        return service if service.home == home.path and os.path.isfile(service.unit_file) else None
    except (OSError, ValueError, TypeError):
        return None
