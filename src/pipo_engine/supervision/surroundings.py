"""What the supervised pipelines of one engine share."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

import attrs
import trio

from pipo_engine.supervision.launcher import Launcher
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.config.loading import load_bots, written_config
from pipo_runner.config.model import EngineSettings
from pipo_runner.home import Home
from pipo_runner.live.terminal import Log
from pipo_runner.live.threads import Threads
from pipo_runner.live.waiting import now_ms
from pipo_runner.log_file import log_line, open_log
from pipo_runner.plan import Plan
from pipo_runner.supervised.orders import Options, Order, Supervision

__all__ = ["Surroundings"]


@attrs.define(kw_only=True, eq=False)
class Surroundings:
    home: Home
    settings: EngineSettings
    environ: Mapping[str, str]
    engine_id: str
    has_gateway: bool
    nursery: trio.Nursery
    launcher: Launcher
    threads: Threads
    log: Log
    last_good_config: Value  # as written
    secret_references: set[str] = attrs.Factory(set)  # of every pipeline
    watchers: list[Callable[[str], None]] = attrs.Factory(list)  # told whose state has changed
    is_closing: bool = False

    def order(self, pipeline: str, plan: Plan | None, options: Options) -> Order:
        """Blocks. A mistake in config.yaml refuses a person's start, but not a restart."""
        try:
            self.last_good_config = written_config(self.home)
        except PipoError:
            if plan:
                raise
        return Order(
            pipeline=pipeline,
            home=self.home.path,
            plan=plan.to_json() if plan else None,
            config=self.last_good_config,
            bots=attrs.asdict(load_bots(self.home)),
            supervision=Supervision(
                engine_id=self.engine_id,
                has_gateway=self.has_gateway,
                options=options,
                foreign_secrets=sorted(self.secret_references.copy()),
            ),
        )

    def note(self, pipeline: str, text: str, *, level: str = "info") -> None:
        """In the engine's log and in the pipeline's."""
        self.log.write([(level, f"{pipeline}: {text}")])
        with suppress(OSError), os.fdopen(open_log(self.home.log_of(pipeline)), "w") as log:
            log.write(log_line(now_ms(), "engine", pipeline, text))
