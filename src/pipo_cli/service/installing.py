"""Hand a home's engine to systemd, wholly or not at all, and take it back."""

import json
import math
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import attrs

from pipo_cli.engine.ending import stop_engine
from pipo_cli.engine.starting import USUAL_PORT, engine_of_service
from pipo_cli.engine.waiting import NoEngine, ticks
from pipo_cli.service.environment import BLANK_FILE, environment_file_of
from pipo_cli.service.marker import Service, marker_of, service_of
from pipo_cli.service.systemd import state_of, systemctl
from pipo_cli.service.unit import unit_text
from pipo_connectors.capabilities.folder import Folder, make_folders
from pipo_connectors.failures import StepError
from pipo_engine.presence import Presence, find_engine
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Lifetime
from pipo_lang.values import duration_ms
from pipo_runner.config import Config
from pipo_runner.home import Home
from pipo_runner.listener.ports import bind
from pipo_runner.supervised.wishes import Wish, read_wish

__all__ = ["install", "port_of", "stop_timeout_s", "uninstall"]

_START_S = 60
_MARGIN_S = 30


def stop_timeout_s(home: Home, config: Config) -> int:
    """Longer than the engine itself waits for its slowest pipeline."""
    drains = [read_wish(home, name, Wish()).drain_timeout_s for name in home.pipeline_names()]
    drain = max([duration_ms(Lifetime().drain_timeout) / 1000, *drains])
    return math.ceil(drain + duration_ms(config.engine.stop_timeout) / 1000) + _MARGIN_S


def port_of(service: Service, config: Config) -> int:
    return next(p for p in (service.listen, config.engine.listen, USUAL_PORT) if p is not None)


def install(service: Service, config: Config, *, say: Callable[[str], None]) -> Presence:
    """Gives its engine, once that is ready. A failure puts back what was there."""
    home = Home(service.home)
    patience_s = stop_timeout_s(home, config)
    text = unit_text(service, stop_timeout_s=patience_s)
    _require_installable(service, config)
    earlier = state_of(service)

    def undo(*words: str) -> None:
        with suppress(PipoError):
            systemctl(service, *words, longer_s=patience_s)

    with ExitStack() as undoing:
        if earlier.pid:
            undoing.callback(undo, "start", service.unit)
        undoing.callback(undo, "daemon-reload")
        make_folders(home.path, mode=0o700)
        _write(service.unit_file, text, undoing)
        systemctl(service, "daemon-reload")
        if not earlier.is_enabled:
            undoing.callback(undo, "disable", service.unit)
        systemctl(service, "enable", service.unit)
        # Before the engine stops, or a command could start another in the gap.
        _write(marker_of(home), json.dumps(attrs.asdict(service)), undoing)
        if engine := find_engine(home):
            say(f"stopping the engine that runs now (process {engine.pid})")
            _stop(home, engine, patience_s)
        try:
            undoing.callback(undo, "stop", service.unit)
            systemctl(service, "restart", service.unit, longer_s=patience_s)
            started = _ready_engine(service)
        except PipoError as error:
            resume = "; the engine was stopped, and `pipo engine start` brings its pipelines back"
            hint = f"see `{service.log_command}`{resume if engine and not earlier.pid else ''}"
            raise PipoError(error.code, error.message, hint=hint) from None
        undoing.pop_all()
    private = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with suppress(OSError), open(os.open(environment_file_of(home), private, 0o600), "w") as file:
        file.write(BLANK_FILE)
    return started


def uninstall(home: Home, service: Service) -> bool:
    """False if it has no unit. The marker goes in any case, and service.env stays."""
    if has_unit := os.path.isfile(service.unit_file):
        try:
            # The unit's own timeout bounds this, and the config may be unreadable.
            systemctl(service, "disable", "--now", service.unit, longer_s=24 * 3600)
        except PipoError as error:
            hint = f"nothing was removed; if systemd is gone for good, delete {service.unit_file}"
            raise PipoError(error.code, error.message, hint=hint) from None
        os.unlink(service.unit_file)
        for words in (["daemon-reload"], ["reset-failed", service.unit]):
            with suppress(PipoError):
                systemctl(service, *words)
    Path(marker_of(home)).unlink(missing_ok=True)
    return has_unit


def _require_installable(service: Service, config: Config) -> None:
    home = Home(service.home)
    if os.path.exists(home.path) and os.stat(home.path).st_uid != os.geteuid():
        # Its owner could run anything as this user, and would lose the files that it makes.
        message = f"{home.path} belongs to another user"
        raise PipoError("config", message, hint="install it as that user, without sudo")
    if (other := service_of(home)) and other.unit_file != service.unit_file:
        message = f"this home already has the service {other.unit_file}"
        raise PipoError("conflict", message, hint="run `pipo service uninstall` first")
    engine, port = find_engine(home), port_of(service, config)
    if port and not (engine and engine.listen == port):
        bind(port, home, host=config.engine.host).close()


def _write(path: str, text: str, undoing: ExitStack) -> None:
    try:
        before = Path(path).read_bytes()
    except FileNotFoundError:
        before = None
    _replace(path, text.encode())
    undoing.callback(lambda: os.unlink(path) if before is None else _replace(path, before))


def _replace(path: str, content: bytes) -> None:
    folder = os.path.dirname(path)
    try:
        make_folders(folder)
        files = frozenset({os.path.realpath(path)})
        place = Folder(base=folder, files=files, roots=(), protected=(), writable=True)
        place.replace(path, content)
    except StepError as error:
        raise PipoError("config", error.message, hint="check its permissions and disk") from None


def _stop(home: Home, engine: Presence, patience_s: float) -> None:
    with suppress(NoEngine):  # a drain may take longer than a command usually waits
        stop_engine(home, engine)
    if all(engine.is_alive for _ in ticks(patience_s)):
        message = f"the engine (process {engine.pid}) did not stop"
        raise PipoError("timeout", message, hint="see `pipo logs engine`, then try again")


def _ready_engine(service: Service) -> Presence:
    if not (found := engine_of_service(service, _START_S)):
        message = "the service's engine ended as it started"
        raise PipoError("start_failed", message, hint="see its log")
    return found.presence
