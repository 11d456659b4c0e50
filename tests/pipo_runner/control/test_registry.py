import json
import os
import sys
from pathlib import Path

import attrs
import pytest

from pipo_lang.errors import PipoError
from pipo_runner.control.registry import Entry, read_entries, remove_entry, write_entry
from pipo_runner.home import Home


@pytest.fixture
def home(tmp_path):
    home = Home.at(str(tmp_path))
    for name in ("orders", "tickets"):
        os.makedirs(home.folder_of(name))
        Path(home.journal_of(name)).touch()
    return home


@pytest.fixture
def entry():
    return Entry.of_this_process(
        pipeline="orders",
        version=3,
        file="/orders.pipo",
        socket="/orders.sock",
        listen=None,
        state="active",
        started_at="2026-01-01T00:00:00.000Z",
    )


def test_an_entry_is_there_until_it_is_removed(home, entry):
    write_entry(home, entry)
    assert read_entries(home) == [entry]
    stored = json.loads(Path(home.entry_of("orders")).read_text())
    assert (stored["pid"], stored["listen"], "ttl" in stored) == (os.getpid(), None, False)
    remove_entry(home, "orders")
    remove_entry(home, "orders")
    assert os.listdir(home.run) == []


@pytest.mark.parametrize("damage", ["", "7", "[]", '{"pipeline": "tickets"}'])
def test_a_damaged_entry_hides_no_other(home, entry, damage):
    write_entry(home, entry)
    Path(home.entry_of("tickets")).write_text(damage)
    assert read_entries(home) == [entry]


@pytest.mark.skipif(sys.platform != "linux", reason="start times come from /proc")
def test_a_reused_process_id_is_not_the_runner(entry):
    assert entry.is_alive
    assert not attrs.evolve(entry, proc_start=entry.proc_start - 1).is_alive
    assert not attrs.evolve(entry, pid=2**40).is_alive


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("ordres", "did you mean 'orders'?"),
        ("project/orders.pipo", "did you mean 'orders'?"),
        ("../pipelines/orders", "did you mean 'orders'?"),
        ("", "use orders or tickets"),
    ],
)
def test_only_a_listed_name_is_a_pipeline(home, name, hint):
    with pytest.raises(PipoError) as refusal:
        home.require_pipeline(name)
    assert (refusal.value.code, refusal.value.hint) == ("not_found", hint)
