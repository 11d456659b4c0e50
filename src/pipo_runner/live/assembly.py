"""Build a runner's parts. Whatever can refuse a start does so here, but for a module's loading."""

import os
import resource
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import attrs

from pipo_lang.errors import PipoError
from pipo_runner.history.view import History
from pipo_runner.journal.ids import PacketIds
from pipo_runner.journal.rows import Rows
from pipo_runner.journal.store import Journal, Standing
from pipo_runner.listener.connection import Limits
from pipo_runner.listener.router import Router
from pipo_runner.listener.server import Listener, bind
from pipo_runner.live.admission import Admission
from pipo_runner.live.attempts import Attempts
from pipo_runner.live.calls import Calls
from pipo_runner.live.changes import Change, at_start
from pipo_runner.live.clocks.lifetime import Lifetime
from pipo_runner.live.commits import Commits
from pipo_runner.live.hosts import Hosts
from pipo_runner.live.meter import Meter
from pipo_runner.live.operating.handlers import handlers_for
from pipo_runner.live.operating.looking import Looking
from pipo_runner.live.outcomes import Outcomes
from pipo_runner.live.parts import Parts
from pipo_runner.live.reads import Reads
from pipo_runner.live.recording import Recording
from pipo_runner.live.runner import Runner
from pipo_runner.live.setting import Setting
from pipo_runner.live.steering import Steering
from pipo_runner.live.taking_over import adopt, take_over
from pipo_runner.live.terminal import Log
from pipo_runner.live.versions import Resolved, Versions, resolve, resolve_older
from pipo_runner.plan import Plan
from pipo_runner.scheduler.scheduler import Scheduler
from pipo_runner.secrets.masking import Masker

__all__ = ["assemble"]

_SPARE_DESCRIPTORS = 128


@contextmanager
def assemble(what: Plan | Change, setting: Setting) -> Iterator[Runner]:
    """Raises `PipoError` if the pipeline cannot start. Closes everything that it opened.

    A plan is what the pipeline's file now gives.
    """
    home, name = setting.home, (what if isinstance(what, Plan) else what.plan).name
    path = home.journal_of(name)
    with ExitStack() as opened:
        opened.enter_context(home.claim(name))
        # A first start that is refused leaves no journal behind.
        journal = opened.enter_context(Journal(path)) if os.path.exists(path) else None
        change = at_start(what, journal) if isinstance(what, Plan) else what
        resolved = resolve(change.plan, setting)
        port = _port(change.plan, setting)
        sock = None if port is None else opened.enter_context(bind(port))
        journal = journal or opened.enter_context(Journal(path))
        standing, masker = journal.standing(), Masker()
        versions = opened.enter_context(closing(Versions(setting, masker)))
        _load(versions, change, resolved, journal, standing, setting)
        gauge, history = (
            opened.enter_context(closing(History(path, mask=masker.mask))) for _ in "12"
        )
        parts = _wire(setting, journal, standing, versions, Rows(masker), gauge)
        parts.router.take_routes(parts.routes_for(versions.in_force))

        port, listener = sock.getsockname()[1] if sock else None, None
        addresses = [
            f"{method} http://127.0.0.1:{port}{route}" for method, route in parts.router.routes
        ]
        if sock:
            limits = _within_descriptors(setting.limits)
            listener = Listener(
                sock, parts.router, limits=limits, spool_folder=home.folder_of(name)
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


def _load(
    versions: Versions,
    change: Change,
    resolved: Resolved,
    journal: Journal,
    standing: Standing,
    setting: Setting,
) -> None:
    number = change.version_after(standing.latest_version, standing.latest_hash)
    versions.install(versions.prepare(number, resolved))
    versions.in_force = versions[number].graph
    if setting.current and not standing.intents:
        # Already now, so that an older version that can no longer start need not.
        adopt(journal, change, versions.in_force, setting)
    for older in journal.counts().versions_in_use - {number}:
        plan = journal.plan(older)
        assert plan
        pinned = resolve_older(older, plan, setting, file=change.plan.file)
        versions.install(versions.prepare(older, pinned))


def _wire(
    setting: Setting,
    journal: Journal,
    standing: Standing,
    versions: Versions,
    rows: Rows,
    gauge: History,
) -> Parts:
    graph, now, threads = versions.in_force, setting.now, setting.threads
    log = Log(graph.plan.name, mask=graph.mask, descriptor=setting.stderr, threads=threads)
    commits = Commits(journal, rows, threads=threads, log=log, now=now)
    scheduler = Scheduler(
        versions.pace_of, concurrency=graph.pipeline.concurrency, stored_up_to=standing.last_number
    )
    steering = Steering(scheduler, commits, log=log, now=now)
    recording = Recording(versions, commits, steering, last_number=standing.last_number)
    ids, hosts = PacketIds(after=standing.last_id), Hosts(versions, log=log)
    admission = Admission(versions, commits, recording, steering, ids, now)
    reads = Reads(versions, scheduler, journal, rows, commits, recording, threads, log, now)
    outcomes = Outcomes(versions, scheduler, commits, reads, log, now)
    calls = Calls(versions, hosts, outcomes, recording, now)
    attempts = Attempts(
        versions,
        scheduler,
        rows,
        commits,
        recording,
        outcomes,
        reads,
        calls,
        admission,
        threads,
        now,
    )
    return Parts(
        setting=setting,
        now=now,
        threads=threads,
        log=log,
        journal=journal,
        gauge=gauge,
        rows=rows,
        commits=commits,
        versions=versions,
        hosts=hosts,
        router=Router(f"/in/{graph.plan.name}", report=log.error),
        scheduler=scheduler,
        steering=steering,
        recording=recording,
        admission=admission,
        reads=reads,
        calls=calls,
        attempts=attempts,
        meter=Meter(standing.facts.get("meter")),
    )


def _port(plan: Plan, setting: Setting) -> int | None:
    listens = [
        grant for grants in plan.grants.values() for grant in grants if grant.kind == "listen"
    ]
    if not listens or setting.listen is not None:
        return setting.listen if listens else None
    if port := next((grant.target for grant in listens if grant.target), None):
        return int(port)
    raise PipoError(
        "invalid_pipeline",
        "the http input has no port",
        hint="pass --listen 8787, or add `listen: 8787` to the input's with:",
    )


def _within_descriptors(limits: Limits) -> Limits:
    """Senders must not use up the descriptors that the output needs. Each can take two."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * limits.connections + _SPARE_DESCRIPTORS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return attrs.evolve(limits, connections=max((allowed - _SPARE_DESCRIPTORS) // 2, 1))
