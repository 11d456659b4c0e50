"""What every output that can be read back promises when a unit writes again."""

import sqlite3
from contextlib import closing

import pytest

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.catalog import CATALOG
from pipo_connectors.failures import StepError


class Destination:
    def __init__(self, folder, to, **settings):
        self.file = folder / "out"
        self._manifest, self._settings = CATALOG.outputs[to], {"path": "out", **settings}
        files = {str(self.file), str(folder / "other")}
        self._folder = Folder(base=str(folder), files=files, roots=[], protected=[], writable=True)

    def prepared(self, unit, data, earlier=None, *, is_rerun=False):
        write = self._manifest.prepare(self._settings, data, unit)
        write.earlier, write.is_rerun = earlier, is_rerun
        return write

    def write_all(self, *writes):
        settings = self._manifest.settings(**self._settings)
        with closing(self._manifest.load()(settings, [], folder=self._folder)) as output:
            return output.write(writes, lambda intent: None)

    def write(self, *arguments, **keywords):
        return self.write_all(self.prepared(*arguments, **keywords))[0]

    def sql(self, statement):
        with closing(sqlite3.connect(self.file)) as db, db:
            return db.execute(statement).fetchall()


def table(folder, **settings):
    return Destination(folder, "sqlite", table="t", create=True, **settings)


every_format = pytest.mark.parametrize("format", ["jsonl", "json", "csv", "text"])


@every_format
def test_a_replay_skips_a_record_that_is_still_there(tmp_path, format):
    out = Destination(tmp_path, "file", format=format)
    firsts = out.write_all(*(out.prepared(unit, {"v": unit}) for unit in "AB"))
    before = out.file.read_bytes()

    for unit, first in zip("AB", firsts, strict=True):
        again = out.write(unit, {"v": unit}, first)
        assert again.result == {"path": str(out.file), "skipped": True}
        assert again.receipt == first.receipt
        assert out.write(unit, {"v": unit}, again) == again
    assert out.file.read_bytes() == before


@every_format
def test_a_rerun_appends_even_the_same_record(tmp_path, format):
    out = Destination(tmp_path, "file", format=format)
    first = out.write("A", {"v": "one"})
    assert out.write("A", {"v": "one"}, first, is_rerun=True).result["written"]
    assert out.file.read_text().count("one") == 2


@every_format
@pytest.mark.parametrize("change", ["removed", "edited", "new data"])
def test_a_replay_appends_unless_that_very_record_is_there(tmp_path, format, change):
    out = Destination(tmp_path, "file", format=format)
    first = out.write("A", {"v": "old" if change == "new data" else "one"})
    if change == "removed":
        out.file.unlink()
    elif change == "edited":
        out.file.write_text(out.file.read_text().replace("one", "two"))

    offset, length = out.write("A", {"v": "one"}, first).receipt
    assert out.file.read_text().count("one") == 1
    assert b"one" in out.file.read_bytes()[offset : offset + length]


def test_a_replay_into_another_file_is_not_taken_for_a_record_there(tmp_path):
    first = Destination(tmp_path, "file", format="text", path="other").write("A", "same")
    out = Destination(tmp_path, "file", format="text")
    out.write("B", "same")
    out.write("A", "same", first)
    assert out.file.read_text() == "same\nsame\n"


@every_format
def test_new_records_are_written_around_a_skipped_one(tmp_path, format):
    out = Destination(tmp_path, "file", format=format)
    out.write_all(*(out.prepared(unit, {"v": unit}) for unit in "ABC"))
    expected = out.file.read_bytes()
    out.file.unlink()

    replay = out.prepared("A", {"v": "A"}, out.write("A", {"v": "A"}))
    written = out.write_all(out.prepared("B", {"v": "B"}), replay, out.prepared("C", {"v": "C"}))
    assert ["skipped" in each.result for each in written] == [False, True, False]
    assert out.file.read_bytes() == expected


@pytest.mark.parametrize("is_rerun", [False, True])
@pytest.mark.parametrize("mode", ["insert", "ignore", "upsert"])
def test_a_unit_replaces_its_own_row_in_place(tmp_path, mode, is_rerun):
    out = table(tmp_path, mode=mode)
    out.sql(
        "create table t (id integer primary key, packet_id unique, a, b, c default 'none', "
        "twice as (a * 2))"
    )
    out.sql("create trigger kept before delete on t begin select raise(abort, 'deleted'); end")
    written = out.write("A", {"a": 1, "b": 2, "c": 3})
    out.write("B", {"b": 9})

    for a in (5, 5, 6):
        written = out.write("A", {"A": a}, written, is_rerun=is_rerun)
        assert written.result == {"rowid": 1, "changes": 1}
    assert out.sql("select * from t") == [
        (1, "A", 6, None, "none", 12),
        (2, "B", None, 9, "none", None),
    ]


def test_a_row_that_has_gone_is_written_again(tmp_path):
    out = table(tmp_path)
    first = out.write("A", {"v": 1})
    out.sql("delete from t")
    out.write("A", {"v": 2}, first)
    assert out.sql("select v from t") == [(2,)]


def test_a_unit_that_was_ignored_is_ignored_again(tmp_path):
    out = table(tmp_path, mode="ignore", key="id")
    out.write("A", {"id": 1, "v": "first"})
    ignored = out.write("B", {"id": 1, "v": "second"})
    assert out.write("B", {"id": 1, "v": "second"}, ignored, is_rerun=True).result["changes"] == 0
    assert out.sql("select v from t") == [("first",)]


def test_an_upsert_that_comes_again_keeps_what_other_packets_gave_the_row(tmp_path):
    out = table(tmp_path, mode="upsert", key="id")
    out.write("A", {"id": 1, "name": "Ada", "score": 0})
    out.write("B", {"id": 1, "score": 2}, out.write("B", {"id": 1, "score": 1}))
    assert out.sql("select * from t") == [(1, "Ada", 2)]


def test_the_other_writes_of_a_group_may_still_not_replace_a_row(tmp_path):
    out = table(tmp_path, key="id")
    first = out.write("A", {"id": 1, "v": "old"})
    out.write("B", {"id": 2, "v": "old"})
    again, other = out.prepared("A", {"id": 1, "v": "new"}, first), {"id": 2, "v": "new"}

    with pytest.raises(StepError, match="different row with id = 2"):
        out.write_all(again, out.prepared("C", other))
    assert out.sql("select v from t") == [("old",), ("old",)]
