"""The nursery tree of the engine, which is also its lifecycle.

engine
├── log writer         outlives everything below
└── service            cancelled once the engine's own runners have ended
    ├── control socket
    ├── web app, gateway
    ├── pipelines      for each, a task that waits for its runner's end, or for its restart
    ├── operations     those that change something
    └── clocks         idle, ttl, signals
"""

import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial

import attrs
import trio

from pipo_engine.approvals.starts import human_start
from pipo_engine.engine import Engine
from pipo_engine.extension import Extension
from pipo_engine.gateway.serving import serve_gateway
from pipo_engine.handlers.table import handlers_for
from pipo_engine.installed import installed_version
from pipo_engine.operations.table import OPERATIONS
from pipo_engine.presence import Presence, announce, claim_home
from pipo_engine.supervision.launcher import Launcher
from pipo_engine.supervision.supervisor import Supervisor
from pipo_engine.supervision.surroundings import Surroundings
from pipo_engine.telemetry.exporting import exporting
from pipo_lang.errors import PipoError
from pipo_lang.values import duration_ms, iso_time
from pipo_runner.config import Config
from pipo_runner.config.loading import written_config
from pipo_runner.control import processes
from pipo_runner.control.registry import remove_entry
from pipo_runner.control.server import serve_control
from pipo_runner.home import ENGINE, Home
from pipo_runner.journal.ids import PacketIds
from pipo_runner.listener.ports import bind
from pipo_runner.live.terminal import Log
from pipo_runner.live.threads import Threads
from pipo_runner.live.waiting import now_ms, until
from pipo_runner.log_file import OwnLog
from pipo_runner.secrets.masking import Masker

__all__ = ["EngineSetting", "run_engine"]

_GRACE_S = 2
_RESTARTS_AWAITED_S = 5  # a runner that is slow to start must not keep the engine from answering
_WHY = {
    "asked": "asked to stop",
    "signal": "stopping; a second signal cuts the drain short",
    "idle": "nothing to do: going to sleep",
    "ttl": "its ttl is over: stopping",
    "restart": "restarting",
}


@attrs.frozen(kw_only=True)
class EngineSetting:
    """Everything that an engine takes from the process around it."""

    home: Home
    config: Config
    environ: Mapping[str, str]
    usual_port: int | None = None  # if the config has none. If it is taken, any other will do
    workspace: str | None = None  # in place of the config's
    files: Sequence[str] = ()  # to start
    own_log: OwnLog | None = None
    stderr: int = 2
    extension: Extension = attrs.Factory(Extension)


async def run_engine(
    setting: EngineSetting,
    signals: AsyncIterator[int] | None = None,
    *,
    task_status: trio.TaskStatus[Engine] = trio.TASK_STATUS_IGNORED,
) -> Engine:
    """Started means ready. Raises `PipoError`, perhaps in a group, if it cannot start.

    To cancel this is to crash, which no runner notices.
    """
    threads, masker = Threads(), Masker()
    log = Log(
        ENGINE,
        mask=masker.mask,
        descriptor=setting.stderr,
        threads=threads,
        own_log=setting.own_log,
    )
    launcher = Launcher(start_timeout_s=duration_ms(setting.config.engine.start_timeout) / 1000)
    with claim_home(setting.home), ExitStack() as held:
        sock = _port_of(setting, log)
        if sock:
            held.enter_context(sock)
        trio.lowlevel.add_instrument(threads)
        held.callback(trio.lowlevel.remove_instrument, threads)
        async with trio.open_nursery() as whole:
            whole.start_soon(log.run)
            try:
                async with trio.open_nursery() as service:
                    engine = _assemble(setting, sock, service, launcher, threads, log, masker)
                    announce(setting.home, engine.presence)
                    held.callback(_withdraw, engine)
                    if signals:
                        service.start_soon(_obey, engine, signals)
                    is_answering = await _serve(engine, sock)
                    async with exporting(engine):
                        await _take_up_pipelines(engine, setting.files)
                        task_status.started(engine)
                        await _stay_until_ended(engine)
                    with trio.move_on_after(_GRACE_S):
                        await until(lambda: not is_answering())
                    service.cancel_scope.cancel()
            finally:
                with trio.move_on_after(_GRACE_S, shield=True):
                    await launcher.aclose()
                    await until(lambda: log.is_written)
            whole.cancel_scope.cancel()
    return engine


def _withdraw(engine: Engine) -> None:
    """Across a restart it stays listed, or a command would start another in between."""
    if engine.ending != "restart":
        remove_entry(engine.home, ENGINE)


def _working_folder(home: Home) -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # it has been deleted
        return home.path


def _port_of(setting: EngineSetting, log: Log) -> socket.socket | None:
    settings = setting.config.engine
    take = partial(bind, home=setting.home, host=settings.host)
    if settings.listen is not None or setting.usual_port is None:
        return None if settings.listen is None else take(settings.listen)
    try:
        return take(setting.usual_port)
    except PipoError as error:
        log.warn(f"{error.message}; taking a free port instead")
        return take(0)


def _assemble(
    setting: EngineSetting,
    sock: socket.socket | None,
    service: trio.Nursery,
    launcher: Launcher,
    threads: Threads,
    log: Log,
    masker: Masker,
) -> Engine:
    home, settings, now = setting.home, setting.config.engine, now_ms()
    presence = Presence(
        engine_id=f"e_{PacketIds(after=None).next(now)}",
        pid=os.getpid(),
        started_at=iso_time(now),
        home=home.path,
        listen=sock.getsockname()[1] if sock else None,
        host=settings.host,
        proc_start=processes.start_of(os.getpid()),
        boot_id=processes.boot_id(),
    )
    surroundings = Surroundings(
        home=home,
        settings=settings,
        environ=setting.environ,
        engine_id=presence.engine_id,
        has_gateway=sock is not None,
        nursery=service,
        launcher=launcher,
        threads=threads,
        log=log,
        last_good_config=written_config(home),
    )
    engine = Engine(
        home=home,
        config=setting.config,
        environ=setting.environ,
        presence=presence,
        version=installed_version(),
        workspace=setting.workspace or settings.workspace or _working_folder(home),
        workspace_from="flag"
        if setting.workspace
        else "config"
        if settings.workspace
        else "default",
        ttl_expires_at=now + duration_ms(settings.ttl) if settings.ttl else None,
        supervisor=Supervisor(surroundings),
        nursery=service,
        threads=threads,
        log=log,
        masker=masker,
        extension=setting.extension,
        operations={**OPERATIONS, **{each.name: each for each in setting.extension.operations}},
    )
    surroundings.watchers.append(lambda _: engine.wakefulness.stir())
    engine.handlers = handlers_for(engine)
    return engine


async def _serve(engine: Engine, sock: socket.socket | None) -> Callable[[], bool]:
    """Give a test of whether any answer is still open."""
    serving = partial(
        serve_control,
        mask=engine.masker.mask,
        report=engine.log.error,
        operations=engine.operations,
    )
    servers = [await engine.nursery.start(serving, engine.home, ENGINE, engine.handlers)]
    if sock:
        from pipo_engine.web.serving import serve_app

        await engine.nursery.start(serve_app, engine)
        servers.append(await engine.nursery.start(serve_gateway, engine, sock))
    where = f"at {engine.presence.local_url}" if sock else "with no gateway"
    engine.log.info(f"Pipo {engine.version} started {where}, in {engine.home.path}")
    return lambda: any(server.is_answering for server in servers)


async def _take_up_pipelines(engine: Engine, files: Sequence[str]) -> None:
    supervisor, attached = engine.supervisor, trio.Event()
    started: list[bool] = []

    async def take_up() -> None:
        # The files go first, or their pipelines would come back on their stored versions.
        started.extend([await _is_started(engine, file) for file in files])
        await supervisor.attach()
        attached.set()

    engine.nursery.start_soon(take_up)
    with trio.move_on_after(_RESTARTS_AWAITED_S):
        await attached.wait()
    engine.ready.set()
    if not files:
        return
    await attached.wait()
    live = (supervisor.info(each)["file"] for each in supervisor.known if each.process)
    if not any(started) and set(files).isdisjoint(live):
        await supervisor.close()
        raise PipoError("start_failed", "none of the files started", hint="see the lines above")


async def _is_started(engine: Engine, file: str) -> bool:
    """A pipeline that was to come back anyway keeps the options of its last start."""
    supervisor = engine.supervisor
    options = supervisor.options_for(listen=None, detached=None, ttl=None, last=None)
    for each in await supervisor.all():
        if each.wish.is_wanted and each.wish.file == file:
            options = each.wish.options
    try:
        async with human_start(engine, file) as (path, snapshot):
            await supervisor.start_file(path, options, snapshot=snapshot)
    except PipoError as error:
        say = engine.log.warn if error.code == "conflict" else engine.log.error
        say(f"{error.message} (hint: {error.hint})")
        return False
    return True


async def _stay_until_ended(engine: Engine) -> None:
    settings = engine.config.engine

    async def sleep_when_idle() -> None:
        seconds = duration_ms(settings.idle) / 1000
        await engine.wakefulness.until_idle(seconds, is_busy=lambda: engine.supervisor.is_busy)
        engine.end("idle")

    async def expire(at: int) -> None:
        # By the wall clock, which also counts the time that the machine is suspended.
        while (left := at - now_ms()) > 0:  # noqa: ASYNC110
            await trio.sleep(min(left / 1000, 60))
        engine.end("ttl")

    async with trio.open_nursery() as clocks:
        if settings.idle != "never":
            clocks.start_soon(sleep_when_idle)
        if engine.ttl_expires_at:
            clocks.start_soon(expire, engine.ttl_expires_at)
        await engine.must_end.wait()
        clocks.cancel_scope.cancel()
    assert engine.ending
    engine.log.info(_WHY[engine.ending])
    await engine.supervisor.close(for_good_by="engine ttl" if engine.ending == "ttl" else None)


async def _obey(engine: Engine, signals: AsyncIterator[int]) -> None:
    with suppress(StopAsyncIteration):
        await anext(signals)
        engine.end("signal")
        await anext(signals)
        await engine.supervisor.close(now=True)
