"""What the suite must know to run one implementation of the intake job."""

from collections.abc import Callable, Sequence
from pathlib import Path

import attrs

from benchmarks.harness.installs import Recipe
from benchmarks.harness.processes import Command
from benchmarks.intake.job import count_rows

__all__ = ["Contender", "Site"]


@attrs.frozen(kw_only=True)
class Site:
    """Where one trial runs. `data` is new, and is every command's working folder."""

    installed: Path
    data: Path
    port: int

    @property
    def output(self) -> Path:
        return self.data / "out.db"

    @property
    def log(self) -> Path:
        return self.data / "server.log"


@attrs.frozen(kw_only=True)
class Contender:
    name: str
    title: str
    recipe: Recipe | None
    """None for what is installed beside the benchmark itself."""
    prepare: Callable[[Site], Sequence[Command]]
    """Set up the data folder, untimed, and return the commands that make up the server."""
    route: str = "/intake"
    keyed: bool = False
    """Whether it needs a primary key on the id."""
    count_finished: Callable[[Site], int] = lambda site: count_rows(site.output)
    """How many rows it has finished with. The clock runs until this stops rising."""
    gather: Callable[[Site], None] = lambda site: None
    """Once it has stopped: copy rows that it stored elsewhere to the site's output."""
    audit: Callable[..., None] = lambda site, *, rows, rejected, statuses: None
    """Further checks once it has stopped; raises `WrongResult`."""
