import os

import trio

from pipo_engine.events.journals import Stirrings
from pipo_engine.events.pace import Pace


def test_a_quiet_journal_is_looked_at_ever_more_rarely(tmp_path):
    stirrings = Stirrings(str(tmp_path / "journal.db"))
    assert [now for now in range(100) if stirrings.is_due(now)] == [0, 1, 2, 4, 8, 16, 32, 64]
    (tmp_path / "journal.db-wal").touch()
    assert not stirrings.is_due(100)
    (tmp_path / "journal.db-wal").write_text("a commit")
    os.utime(tmp_path / "journal.db-wal", (1, 1))
    assert [now for now in range(101, 106) if stirrings.is_due(now)] == [101, 102, 103, 105]


async def test_all_readers_share_one_pace(autojump_clock):
    pace = Pace(None)
    async with trio.open_nursery() as readers:
        for _ in range(80):
            readers.start_soon(pace.wait_to_read, 1000)
    assert 9 < trio.current_time() < 11
