import errno
import os
import shutil
from contextlib import closing

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.history import backup
from pipo_runner.home import Home
from tests.support.journals import MadeJournal


@pytest.fixture
def journal(workspace):
    made = MadeJournal(workspace.journal)
    made.packet()
    with closing(made.db):
        yield made


def back_up(workspace, target, *progress):
    return backup(Home.at(str(workspace.home)), "test", str(target), *progress)


async def test_a_runner_starts_from_the_backup_of_a_live_journal(workspace, tmp_path):
    target = tmp_path / "copy.db"
    async with workspace.define().running() as live:
        await live.do("pause")
        await live.accept({"n": 1})
        await trio.to_thread.run_sync(back_up, workspace, target)
        await live.accept({"n": 2})
    shutil.rmtree(workspace.journal.parent)
    workspace.journal.parent.mkdir()
    target.rename(workspace.journal)

    async with workspace.running() as live:
        await live.do("resume")
    assert [row["n"] for row in workspace.query()] == [1]
    assert workspace.query("pragma auto_vacuum", db=workspace.journal) == [{"auto_vacuum": 2}]


def test_it_is_one_private_file_of_one_moment_however_much_is_written(workspace, journal):
    for _ in range(30):
        journal.packet(data="x" * 1_000_000)
    reports = []

    def write_meanwhile(done, total):
        reports.append(done / total)
        assert len(reports) < 10
        journal.packet()

    target = workspace.folder / "copy.db"
    assert back_up(workspace, target, write_meanwhile) == target.stat().st_size
    assert (len(reports) > 2, reports[-1], target.stat().st_mode & 0o777) == (True, 1, 0o600)
    assert workspace.query("select count(*) as n from units", db=target) == [{"n": 31}]
    assert workspace.query("pragma integrity_check", db=target) == [{"integrity_check": "ok"}]
    assert workspace.query("pragma journal_mode", db=target) == [{"journal_mode": "delete"}]
    assert os.listdir(workspace.folder) == ["copy.db"]


@pytest.mark.parametrize("has_links", [True, False])
def test_it_never_replaces_a_file_even_one_that_appears_meanwhile(
    workspace, journal, monkeypatch, has_links
):
    def no_links(*paths):
        raise OSError(errno.EPERM, "not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", no_links)
    target = workspace.folder / "copy.db"
    for _ in range(2):
        with pytest.raises(PipoError, match="already exists"):
            back_up(workspace, target, lambda *_: target.write_text("mine"))
    assert (os.listdir(workspace.folder), target.read_text()) == (["copy.db"], "mine")
    assert back_up(workspace, workspace.folder / "other.db")


@pytest.mark.parametrize("end", ["", "-wal", "-shm", "-journal"])
def test_it_never_writes_the_journals_own_files(workspace, journal, end):
    with pytest.raises(PipoError, match="the journal itself"):
        back_up(workspace, f"{workspace.journal}{end}")


def test_a_failed_or_interrupted_backup_leaves_nothing(workspace, journal):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        back_up(workspace, workspace.folder / "copy.db", interrupt)
    with pytest.raises(PipoError, match="cannot write"):
        back_up(workspace, workspace.folder / "missing" / "copy.db")
    assert os.listdir(workspace.folder) == []
