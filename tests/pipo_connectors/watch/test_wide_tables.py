"""What a watch holds of a table at one time does not grow with its header or its rows."""

from pipo_connectors.formats.tables import entries_in
from pipo_runner.live.inputs.intake import InputIntake
from tests.support.sample_files import append, arrived, run_briefly
from tests.support.workspace import to_file


async def test_rows_below_a_long_header_are_sent_a_few_at_a_time(
    workspace, autojump_clock, monkeypatch
):
    feed, fed = InputIntake.feed, []

    async def counting(intake, records, **keys):
        fed.append(len(records))
        return await feed(intake, records, **keys)

    monkeypatch.setattr(InputIntake, "feed", counting)
    rows = "".join(f"{n},x\n" for n in range(20))
    append(workspace.folder / "a.csv", f"n,{'h' * 300_000}\n{rows}")
    watch = {"via": "watch", "with": {"path": "a.csv", "read": "rows", "backfill": True}}
    nodes = {"n": {"transform": "map", "with": {"data": "${data.n}"}}}
    await run_briefly(workspace.define(input=watch, nodes=nodes, output=to_file(), concurrency=1))
    assert arrived(workspace) == [str(n) for n in range(20)]
    assert max(fed) <= 4


def test_few_long_rows_are_read_ahead_and_a_title_above_them_is_still_seen():
    cell = "x" * 1_000_000
    lines = iter(["Report\n", "a;b\n", *[f"1;{cell}\n"] * 50])
    entries = entries_in(lines, "a.csv", delimiter=None, header=None)
    assert next(entries)[0] == {"a": "1", "b": cell}
    assert len(list(lines)) >= 45
