"""What the supervised pipelines of one engine share."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import attrs
import trio

from pipo_engine.supervision.launcher import Launcher
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import listed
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
        """Blocks. A mistake in config.yaml must not keep a crashed runner down."""
        with suppress(PipoError):
            self.last_good_config = written_config(self.home)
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

    def require_variables(
        self, pipeline: str, references: Iterable[str], declared: Iterable[str] = ()
    ) -> None:
        """The runner's own advice, to export them, would not help: they must be the engine's."""
        needed = [each.removeprefix("env:") for each in references if each.startswith("env:")]
        if missing := sorted({*needed, *declared} - self.environ.keys()):
            raise PipoError(
                "config",
                f"{pipeline} needs {listed(missing, 'and')}, which the engine's environment lacks",
                hint="a runner gets the variables that the engine was started with: set it, run "
                "`pipo engine stop` and start again (under the service, put it in service.env and "
                "restart that), or keep the secret in a `file:` instead",
            )

    def note(self, pipeline: str, text: str, *, level: str = "info") -> None:
        """In the engine's log and in the pipeline's."""
        self.log.write([(level, f"{pipeline}: {text}")])
        with suppress(OSError), os.fdopen(open_log(self.home.log_of(pipeline)), "w") as log:
            log.write(log_line(now_ms(), "engine", pipeline, text))
