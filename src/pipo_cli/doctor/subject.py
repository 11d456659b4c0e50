"""What the checks know of a home. Each fact is read once, and one that is damaged reads as absent:
its own check reports that, and the others go on.
"""

from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cached_property
from importlib import resources

import attrs

from pipo_cli.doctor.findings import Finding
from pipo_cli.service.environment import environment_file_of, environment_of
from pipo_cli.service.marker import Service, service_of
from pipo_engine.presence import Presence, find_engine
from pipo_lang.errors import PipoError
from pipo_runner.config import Bots, Config
from pipo_runner.config.loading import load_bots, load_config
from pipo_runner.control.registry import Entry, read_entry
from pipo_runner.history.reading import Reader
from pipo_runner.home import Home
from pipo_runner.journal.opening import named_queries
from pipo_runner.plan import Plan
from pipo_runner.supervised.wishes import Wish, read_wish

__all__ = ["QUERIES", "Environment", "Stored", "Subject"]

QUERIES = named_queries(resources.files(__package__) / "queries.sql")


@attrs.frozen
class Environment:
    variables: Mapping[str, str] = attrs.field(repr=False)
    name: str
    fix: str  # how to change a variable in it


@attrs.frozen(kw_only=True)
class Stored:
    """A pipeline, as the home has it."""

    name: str
    wish: Wish
    entry: Entry | None
    plan: Plan | None  # of its latest version

    @property
    def runner(self) -> Entry | None:
        return self.entry if self.entry and self.entry.is_alive else None

    @property
    def is_in_use(self) -> bool:
        return self.wish.is_wanted or bool(self.runner)

    def own(self, finding: Finding) -> Finding:
        return finding._replace(pipeline=self.name)

    def at_its_next_start(self, finding: Finding) -> Finding:
        """What would keep a stopped pipeline from starting is only a warning."""
        return self.own(finding if self.is_in_use else finding._replace(level="warning"))


@attrs.define(slots=False)
class Subject:
    home: Home
    environ: Mapping[str, str] = attrs.field(repr=False)

    @cached_property
    def config(self) -> Config:
        return self.readable_config or Config()

    @cached_property
    def readable_config(self) -> Config | None:
        try:
            return load_config(self.home)
        except PipoError:
            return None

    @cached_property
    def bots(self) -> Bots:
        return load_bots(self.home)

    @cached_property
    def service(self) -> Service | None:
        return service_of(self.home)

    @cached_property
    def engine(self) -> Presence | None:
        return find_engine(self.home)

    @property
    def start_command(self) -> str:
        return self.service.start_command if self.service else "pipo engine start"

    @cached_property
    def pipelines(self) -> list[Stored]:
        return [self._stored(name) for name in self.home.pipeline_names()]

    @cached_property
    def engine_variables(self) -> dict[str, str] | None:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self.engine.pid).environ() if self.engine else None
        return None

    @cached_property
    def environment(self) -> Environment:
        """That of a runner which an engine starts."""
        if self.service:
            file, restart = environment_file_of(self.home), self.service.command("restart")
            fix = f"set it in {file}, then run `{restart}`"
            with suppress(PipoError):
                return Environment(environment_of(self.service), "the service's environment", fix)
        if self.engine_variables is not None:
            fix = "export it, then run `pipo engine stop` and `pipo engine start`"
            return Environment(self.engine_variables, "the running engine's environment", fix)
        return self._shell

    def environment_for(self, pipeline: Stored) -> Environment:
        runs_in_a_terminal = pipeline.runner and not pipeline.wish.is_supervised
        return self._shell if runs_in_a_terminal else self.environment

    @property
    def _shell(self) -> Environment:
        return Environment(self.environ, "this shell's environment", "export it before the start")

    def _stored(self, name: str) -> Stored:
        wish, plan = Wish(), None
        # Damaged rows can raise anything as they are parsed.
        with suppress(Exception):
            wish = read_wish(self.home, name, wish)
        with suppress(Exception), closing(Reader(self.home.journal_of(name))) as reader:
            plan = Plan.from_json(reader.db.execute(QUERIES["latest_plan"]).fetchone()[0])
        return Stored(name=name, wish=wish, entry=read_entry(self.home, name), plan=plan)
