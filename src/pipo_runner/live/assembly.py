"""Build a runner's parts. Whatever can refuse a start does so here, but for a module's loading."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from pipo_lang.errors import PipoError
from pipo_runner.control.addresses import listening
from pipo_runner.history.view import History
from pipo_runner.journal.store import Journal, Standing
from pipo_runner.listener.ports import bind
from pipo_runner.listener.server import Listener
from pipo_runner.live.changes import Change, as_stored, at_start
from pipo_runner.live.clocks.lifetime import Lifetime
from pipo_runner.live.operating.handlers import handlers_for
from pipo_runner.live.operating.looking import Looking
from pipo_runner.live.parts import Parts
from pipo_runner.live.runner import Runner
from pipo_runner.live.setting import Setting
from pipo_runner.live.taking_over import adopt, take_over
from pipo_runner.live.versions import Resolved, Versions, prepare, resolve, resolve_older
from pipo_runner.live.wiring import wire
from pipo_runner.needs import listens, own_port
from pipo_runner.plan import Plan
from pipo_runner.secrets.masking import Masker

__all__ = ["assemble"]


@contextmanager
def assemble(what: Plan | Change | str, setting: Setting) -> Iterator[Runner]:
    """Raises `PipoError` if the pipeline cannot start. Closes everything that it opened.

    A plan is what the pipeline's file now gives. A name stands for its latest stored version.
    """
    home, name = setting.home, _name_of(what)
    path = home.journal_of(name)
    with ExitStack() as opened:
        opened.enter_context(home.claim(name))
        # A first start that is refused leaves no journal behind.
        journal = opened.enter_context(Journal(path)) if os.path.exists(path) else None
        if isinstance(what, str):
            what = as_stored(what, journal)
        change = at_start(what, journal) if isinstance(what, Plan) else what
        resolved = resolve(change.plan, setting)
        port = _port(change.plan, setting)
        sock = None if port is None else opened.enter_context(bind(port, home))
        journal = journal or opened.enter_context(Journal(path))
        standing, masker, versions = journal.standing(), Masker(), Versions()
        opened.callback(versions.close)
        gauge, history = (
            opened.enter_context(closing(History(path, mask=masker.mask))) for _ in range(2)
        )
        parts = wire(change.plan, setting, journal, standing, versions, masker, gauge)
        _load(parts, change, resolved, standing)
        router = parts.sources.router

        port, listener = sock.getsockname()[1] if sock else None, None
        origin = f"http://127.0.0.1:{port}" if sock else ""
        addresses = [f"{method} {origin}{route}" for method, route in router.routes]
        if router.routes:
            inlet = opened.enter_context(listening(home, home.inlet_of(name)))
            listener = Listener(
                [sock, inlet] if sock else [inlet],
                router.answer,
                limits=setting.limits.within_descriptors(),
                spool_folder=home.folder_of(name),
            )
        alive_since = standing.facts.get("alive_since") or setting.now()
        yield Runner(
            addresses=addresses,
            port=port,
            handlers=handlers_for(parts, Looking(parts, history, port, addresses)),
            parts=parts,
            listener=listener,
            lifetime=Lifetime(parts, alive_since=alive_since),
            take_over=partial(take_over, parts, change, standing, alive_since),
        )


def _name_of(what: Plan | Change | str) -> str:
    return what if isinstance(what, str) else (what if isinstance(what, Plan) else what.plan).name


def _load(parts: Parts, change: Change, resolved: Resolved, standing: Standing) -> None:
    journal, versions = parts.journal, parts.versions
    number = change.version_after(standing.latest_version, standing.latest_hash)
    versions.install(prepare(number, resolved, parts.services))
    versions.in_force = versions[number].graph
    parts.sources.install(parts.sources.prepare(versions.in_force))
    if parts.setting.current and not standing.intents:
        # Already now, so that an older version that can no longer start need not.
        adopt(journal, change, versions.in_force, parts.setting)
    for older in journal.counts().versions_in_use - {number}:
        plan = journal.plan(older)
        assert plan
        pinned = resolve_older(older, plan, parts.setting, file=change.plan.file)
        versions.install(prepare(older, pinned, parts.services))


def _port(plan: Plan, setting: Setting) -> int | None:
    port = own_port(plan, setting.listen)
    if port is not None or not listens(plan):
        return port
    if setting.supervision and setting.supervision.has_gateway:
        return None
    raise PipoError(
        "invalid_pipeline",
        "the http input has no port",
        hint="pass --listen 8787, or add `listen: 8787` to the input's with:",
    )
