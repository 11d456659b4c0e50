"""Have a real runner write the large journals, keep them in the cache, and copy them for trials."""

import datetime
import hashlib
import os
import shutil
from pathlib import Path

import attrs

import pipo_runner
from benchmarks.harness.report import show_progress
from benchmarks.operating.runner import Runner, launched
from benchmarks.operating.variants import PLAIN, TO_HTTP
from benchmarks.operating.workplace import Workplace, workplace

__all__ = ["Journals", "copy_in", "filled_journals"]

_STEP = 50_000


@attrs.frozen
class Journals:
    folder: Path
    settled: int

    @property
    def pending(self) -> int:
        return self.settled // 10

    @property
    def paused(self) -> Path:
        return self.folder / "paused.db"

    @property
    def down(self) -> Path:
        """Its pending packets came while their HTTP destination refused connections."""
        return self.folder / "down.db"


def filled_journals(settled: int, *, cache: Path, data: Path) -> Journals:
    journals = Journals(cache / f"journal-{settled}-{_key(data)}", settled)
    finished = journals.folder / ".filled"
    if not finished.exists():
        for stale in cache.glob(f"journal-{settled}-*"):
            shutil.rmtree(stale)
        journals.folder.mkdir(parents=True)
        show_progress(f"filling {journals.folder} (once; it can take minutes)")
        _fill(journals, data)
        finished.touch()
    return journals


def copy_in(journal: Path, place: Workplace) -> None:
    for folder in reversed(place.journal.parents[:3]):
        folder.mkdir(mode=0o700)
    _copy(journal, place.journal)


def _key(data: Path) -> str:
    """It changes with the schema and the folder, and weekly, before retention has work to do."""
    package = Path(pipo_runner.__file__).parent
    files = [
        *sorted(package.glob("journal/migrations/*.sql")),
        package / "journal/rows.py",
        package / "plan.py",
    ]
    week = datetime.datetime.now(datetime.UTC).strftime("%G-%V")
    parts = [PLAIN, TO_HTTP, week, str(data), *(file.read_text() for file in files)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]


def _fill(journals: Journals, data: Path) -> None:
    with workplace(data) as place:
        with launched(place, PLAIN) as runner:
            for sent in range(1, journals.settled, _STEP):
                runner.post(min(_STEP, journals.settled - sent))
                runner.await_settled()
            runner.ask("pause")
            runner.stop()
        place.check_arrivals(journals.settled)
        _copy(place.journal, journals.down)

        with launched(place, PLAIN) as runner:
            _add_backlog(runner, journals.pending)
        _copy(place.journal, journals.paused)

    with workplace(data) as place:
        copy_in(journals.down, place)
        with launched(place, TO_HTTP) as runner:
            runner.ask("resume")
            _add_backlog(runner, journals.pending)
        _copy(place.journal, journals.down)


def _add_backlog(runner: Runner, pending: int) -> None:
    runner.post(pending - runner.count("pending"))
    runner.expect(pending=pending)
    runner.stop()


def _copy(source: Path, target: Path) -> None:
    """Synced, or the runner's first commit would pay for the whole copy."""
    for suffix in ("", "-wal"):
        Path(f"{target}{suffix}").unlink(missing_ok=True)
        if os.path.exists(f"{source}{suffix}"):
            with open(shutil.copy(f"{source}{suffix}", f"{target}{suffix}"), "rb") as file:
                os.fsync(file.fileno())
