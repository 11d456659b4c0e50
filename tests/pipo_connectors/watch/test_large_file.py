"""Set PIPO_TEST_CSV_MB to try another size, such as 50."""

import os
import signal
import time

import psutil

from tests.support.process import pipo_run
from tests.support.workspace import http, to_sqlite

MEGABYTES = int(os.environ.get("PIPO_TEST_CSV_MB", "5"))
ROWS = MEGABYTES * 10_000  # of 100 bytes
MOST_GROWTH = 40 << 20


def delivered(workspace):
    if not (workspace.folder / "out.db").exists() or not workspace.query("pragma table_info(rows)"):
        return 0
    return workspace.query("select max(rowid) as n from rows")[0]["n"] or 0


def memory_until(rows, workspace, runner):
    """The most that the runner held before that many rows had arrived."""
    process, deadline, most = psutil.Process(runner.process.pid), time.monotonic() + 300, 0
    while True:
        most = max(most, process.memory_info().rss)
        if delivered(workspace) >= rows:
            return most
        assert runner.process.poll() is None, workspace.log()
        assert time.monotonic() < deadline, workspace.log()
        time.sleep(0.02)


def test_a_large_csv_killed_halfway_gives_every_row_once_in_flat_memory(workspace):
    with (workspace.folder / "big.csv").open("w") as file:
        file.write("n,note\n")
        file.writelines(f"{n:09},{'x' * 89}\n" for n in range(ROWS))
    watch = {"path": "big.csv", "read": "rows", "backfill": True, "settle": "0s"}
    inputs = {"rows": {"via": "watch", "with": watch}, "test": http()}
    workspace.define(inputs=inputs, output=to_sqlite())
    with pipo_run(workspace) as runner:
        early = memory_until(5_000, workspace, runner)
        halfway = memory_until(ROWS // 2, workspace, runner)
        runner.end(signal.SIGKILL)
    assert len(workspace.query("select 1 from units", db=workspace.journal)) < ROWS
    with pipo_run(workspace) as runner:
        late = memory_until(ROWS, workspace, runner)
        assert runner.end() == 0
    counts = workspace.query("select count(*) as sent, count(distinct n) as different from rows")
    assert counts == [{"sent": ROWS, "different": ROWS}]
    assert max(halfway, late) - early < MOST_GROWTH
