"""How the engine of a home is found, and how it stays the only one. No trio: commands read this."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import attrs

from pipo_lang.errors import PipoError
from pipo_runner.control import processes
from pipo_runner.control.registry import read_run_file, write_run_file
from pipo_runner.home import ENGINE, Home

__all__ = ["Presence", "announce", "claim_home", "find_engine"]


@attrs.frozen(kw_only=True)
class Presence:
    engine_id: str
    pid: int = attrs.field(validator=attrs.validators.instance_of(int))
    started_at: str  # ISO 8601
    home: str
    listen: int | None  # None without a gateway
    host: str = "127.0.0.1"
    proc_start: int | None = None
    boot_id: str | None = None

    @property
    def is_alive(self) -> bool:
        return processes.is_alive(self.pid, self.proc_start, self.boot_id)

    @property
    def local_url(self) -> str | None:
        """The gateway, as this machine reaches it."""
        host = "[::1]" if self.host == "::1" else "127.0.0.1"
        return f"http://{host}:{self.listen}" if self.listen else None


def find_engine(home: Home) -> Presence | None:
    """The one that is alive, though it may be starting or stopping."""
    presence = read_run_file(home, ENGINE, Presence)
    return presence if presence and presence.is_alive else None


def announce(home: Home, presence: Presence) -> None:
    write_run_file(home, ENGINE, attrs.asdict(presence))


@contextmanager
def claim_home(home: Home) -> Iterator[None]:
    """Be its only engine. The system frees the claim if the process dies."""
    with ExitStack() as held:
        try:
            home.make_run_folder()
            descriptor = os.open(home.path, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = f"an engine is already running in {home.path}"
            hint = "`pipo engine status` shows it, and `pipo engine stop` ends it"
            raise PipoError("conflict", message, hint=hint) from None
        except OSError as error:
            message = f"cannot use {home.path}: {error.strerror}"
            hint = "pass --home with a folder that you can write to"
            raise PipoError("config", message, hint=hint) from None
        yield
