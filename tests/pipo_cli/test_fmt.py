import json
import os

import pytest

from pipo_lang.errors import PipoError
from pipo_runner.edited_file import EditedFile
from tests.support.process import pipo

MESSY = "name:   a # mine\npipo: 1\n"
TIDY = "pipo: 1\nname: a # mine\n"


def test_only_files_that_change_are_replaced(tmp_path):
    (tmp_path / "messy.pipo").write_text(MESSY)
    (tmp_path / "tidy.pipo").write_text(TIDY)
    before = (tmp_path / "tidy.pipo").stat()

    done = pipo("fmt", cwd=tmp_path)

    assert done.returncode == 0
    assert done.stdout == "messy.pipo  formatted\n1 formatted, 1 already formatted\n"
    assert (tmp_path / "messy.pipo").read_text() == TIDY
    after = (tmp_path / "tidy.pipo").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert sorted(os.listdir(tmp_path)) == ["messy.pipo", "tidy.pipo"]


def test_check_writes_nothing_and_fails_if_a_file_would_change(tmp_path):
    (tmp_path / "a.pipo").write_text(MESSY)
    done = pipo("fmt", "--check", "--json", cwd=tmp_path)
    report = {"ok": False, "checked": 1, "changed": ["a.pipo"], "errors": []}
    assert (done.returncode, json.loads(done.stdout)) == (1, report)
    assert (tmp_path / "a.pipo").read_text() == MESSY


def test_a_link_and_the_permissions_stay(tmp_path):
    target, link = tmp_path / "real.yaml", tmp_path / "a.pipo"
    target.write_text(MESSY)
    target.chmod(0o640)
    link.symlink_to("real.yaml")

    assert pipo("fmt", cwd=tmp_path).returncode == 0
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (TIDY, 0o640)


def test_bad_files_are_left_alone_and_the_rest_are_formatted(tmp_path):
    (tmp_path / "a.pipo").write_text("a: 1\na:  2\n")
    (tmp_path / "b.pipo").symlink_to("gone")
    os.mkfifo(tmp_path / "c.pipo")
    (tmp_path / "d.pipo").write_text(MESSY + "#\n" * (1 << 20))
    (tmp_path / "e.pipo").write_text(MESSY)

    done = pipo("fmt", "--json", cwd=tmp_path)

    report = json.loads(done.stdout)
    assert (done.returncode, report["changed"]) == (1, ["e.pipo"])
    assert [error["file"][0] for error in report["errors"]] == ["a", "b", "c", "d"]
    assert report["errors"][0]["message"].startswith("line 2, column 1: the key 'a'")
    assert (tmp_path / "a.pipo").read_text() == "a: 1\na:  2\n"


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    (tmp_path / "a.pipo").write_text(MESSY)
    file = EditedFile.read(str(tmp_path / "a.pipo"))
    (tmp_path / "a.pipo").write_text("newer")
    with pytest.raises(PipoError, match="changed while"):
        file.save(TIDY.encode())
    assert (tmp_path / "a.pipo").read_text() == "newer"
