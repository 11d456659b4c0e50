"""The folder of one trial, with its two destinations: a SQLite table and an HTTP sink."""

import fcntl
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import attrs

from benchmarks.harness.failures import Unavailable, WrongResult
from benchmarks.harness.load import free_port
from benchmarks.harness.processes import end_of_log
from benchmarks.intake.contender import Site
from benchmarks.intake.job import check_rows, create_table, valid_body
from benchmarks.intake.scenarios import BUSY
from benchmarks.operating.sink import Sink

__all__ = ["BODY", "Workplace", "workplace"]

BODY = valid_body(BUSY.bio)


@attrs.frozen(kw_only=True)
class Workplace(Site):
    sink: Sink

    @property
    def home(self) -> Path:
        return self.data / "home"

    @property
    def journal(self) -> Path:
        return self.home / "pipelines/intake/journal.db"

    def check_arrivals(self, expected: int, *, in_flight: int = 0) -> None:
        """What reached either destination must be right, and all there exactly once."""
        self.sink.store(self.output)
        check_rows(self.output, bio=BUSY.bio, accepted=expected, unanswered=in_flight)


@contextmanager
def workplace(data: Path, *, keyed: bool = True) -> Iterator[Workplace]:
    with _emptied(data / "trial") as folder, closing(Sink()) as sink:
        place = Workplace(installed=Path(sys.prefix), data=folder, port=free_port(), sink=sink)
        create_table(place.output, keyed=keyed)
        place.log.touch()
        try:
            yield place
        except WrongResult as error:
            raise WrongResult(f"{error}{end_of_log(place.log)}") from None


@contextmanager
def _emptied(folder: Path) -> Iterator[Path]:
    """Always the same folder, so that a cached journal's version is the file's."""
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unavailable(f"another run is using {folder}; try another --data") from None
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
