import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipo_engine.private_files import locked, write_private
from pipo_lang.errors import PipoError
from pipo_runner.home import Home


def test_a_file_that_others_could_read_becomes_private(tmp_path):
    (file := tmp_path / "state").write_text("old")
    file.chmod(0o644)
    (link := tmp_path / "link").symlink_to(file)
    write_private(str(link), "new")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", 0o600)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def refuse(descriptor):
        raise OSError(28, "No space left on device")

    (file := tmp_path / "state").write_text("old")
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(PipoError, match="state: No space"):
        write_private(str(file), "new")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"state": "old"}


def test_no_change_under_the_lock_is_lost(tmp_path):
    def add_one(_):
        with locked(Home.at(str(tmp_path)), "count"):
            write_private(str(file), str(int(file.read_text()) + 1))

    (file := tmp_path / "count").write_text("0")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))
    assert file.read_text() == "20"
