import errno
import json
import os

import pytest
import trio

from pipo_connectors.capabilities.folder import LockedFile
from pipo_connectors.file.output import FileOutput
from tests.support.sample_files import append, arrived
from tests.support.virtual import PUSH, running
from tests.support.workspace import to_file


def define(workspace, path="tap.txt", **settings):
    nodes = {"copy": {"tap": "file", "with": {"path": path, **settings}}}
    return workspace.define(input=PUSH, nodes=nodes, output=to_file())


async def send(workspace, *packets):
    async with running(workspace) as live:
        await live.offer(packets)
        await trio.sleep(1)


async def test_a_record_names_its_node_and_the_packet_goes_on(workspace, autojump_clock):
    await send(define(workspace), {"a": 1})
    (unit,) = workspace.units()
    record = {"packet_id": f"{unit['id']}:copy", "data": {"a": 1}}
    assert json.loads(workspace.text("tap.txt")) == record
    assert arrived(workspace) == [{"a": 1}]


async def test_packets_that_wait_share_a_sync(workspace, monkeypatch, autojump_clock):
    appends, real = [], LockedFile.append
    monkeypatch.setattr(LockedFile, "append", lambda f, c: appends.append(c) or real(f, c))
    await send(define(workspace), *range(200))
    assert sorted(arrived(workspace, "tap.txt")) == list(range(200))
    assert 1 <= sum(b":copy" in content for content in appends) <= 3


async def test_a_packet_that_does_not_fit_fails_alone(workspace, autojump_clock):
    append(workspace.folder / "tap.txt", "a\n")
    await send(define(workspace, format="csv"), {"a": 1}, {"a": 2}, {"b": 3}, {"a": 4})
    assert sorted(workspace.text("tap.txt").split()) == ["1", "2", "4", "a"]
    assert sorted(workspace.states()) == ["dead_lettered", *["delivered"] * 3]


async def test_records_keep_their_order_around_one_that_fails(workspace, autojump_clock):
    append(workspace.folder / "tap.txt", "a\n")
    lines = [{"b" if n % 7 == 3 else "a": n} for n in range(40)]
    append(workspace.folder / "in.txt", "".join(f"{json.dumps(each)}\n" for each in lines))
    tail = {"via": "tail", "with": {"path": "in.txt", "from": "start", "parse": "json"}}
    nodes = {"copy": {"tap": "file", "with": {"path": "tap.txt", "format": "csv"}}}
    await send(workspace.define(input=tail, nodes=nodes, output=to_file()))
    assert workspace.text("tap.txt").split() == ["a", *(str(n) for n in range(40) if n % 7 != 3)]


async def test_each_file_gets_its_own_records_once(workspace, autojump_clock):
    await send(define(workspace, "taps/${data % 3}"), *range(30))
    for rest in range(3):
        assert sorted(arrived(workspace, f"taps/{rest}")) == list(range(rest, 30, 3))


async def test_a_packet_is_not_tapped_while_its_lane_is_blocked(workspace, autojump_clock):
    nodes = {"copy": {"tap": "file", "with": {"path": "tap.txt"}}}
    (workspace.folder / "out.txt").mkdir()
    keys = {"concurrency": 1, "errors": {"then": "block"}}
    await send(workspace.define(input=PUSH, nodes=nodes, output=to_file(), **keys), 1, 2, 3)
    assert len(arrived(workspace, "tap.txt")) == 1
    assert workspace.states()[0] == "blocked"


async def test_a_file_that_cannot_be_written_fails_only_one_of_a_group(
    workspace, monkeypatch, autojump_clock
):
    failures, real = [OSError(errno.EIO, "once")], LockedFile.append

    def fail_once(file, content):
        if failures:
            raise failures.pop()
        return real(file, content)

    monkeypatch.setattr(LockedFile, "append", fail_once)
    await send(define(workspace), *range(50))
    assert sorted(workspace.states()) == ["dead_lettered", *["delivered"] * 49]
    assert sorted(arrived(workspace, "tap.txt")) == sorted(arrived(workspace))


async def test_packet_data_chooses_a_file_only_below_the_folder(workspace, autojump_clock):
    await send(define(workspace, "taps/${data}", mode="write", format="text"), "a", "b", "../c")
    assert [workspace.text(f"taps/{name}") for name in "ab"] == ["a\n", "b\n"]
    assert not (workspace.folder / "c").exists()


async def test_a_path_that_is_all_data_may_be_a_download(workspace, autojump_clock):
    download = workspace.journal.parent / "files/a"
    define(workspace, "${data}", format="text")
    await send(workspace, str(download), str(download.parent / "../b"))
    assert download.read_text() == f"{download}\n"
    assert sorted(workspace.states()) == ["dead_lettered", "delivered"]


@pytest.mark.parametrize(("left", "kept"), [("sec", ""), ("x\n", "x\n")])
async def test_only_a_record_that_a_crash_tore_is_dropped(workspace, left, kept, autojump_clock):
    await send(define(workspace, format="text"), "first")
    await send(workspace, "second")
    os.truncate(workspace.folder / "tap.txt", len("first\n"))
    append(workspace.folder / "tap.txt", left)
    await send(workspace, "third")
    assert workspace.text("tap.txt") == f"first\n{kept}third\n"


async def test_a_file_that_keeps_failing_is_tried_with_one_packet_and_holds_up_no_other(
    workspace, monkeypatch, autojump_clock
):
    tried, real = [], FileOutput.write

    def write(output, writes, announce):
        tried.extend(each.target for each in writes)
        return real(output, writes, announce)

    monkeypatch.setattr(FileOutput, "write", write)
    (workspace.folder / "taps/0").mkdir(parents=True)
    await send(define(workspace, "taps/${data % 2}"), *range(60))
    assert sorted(workspace.states()) == ["dead_lettered"] * 30 + ["delivered"] * 30
    assert tried.count("taps/0") < 2 * 30
    assert "taps/0" in tried[tried.index("taps/1") :]


async def test_a_group_holds_one_packet_for_each_dedupe_key(workspace, autojump_clock):
    dedupe = {"key": "data % 3", "for": "1h"}
    tap = {"tap": "file", "with": {"path": "tap.txt"}, "when": "data > 2", "dedupe": dedupe}
    await send(workspace.define(input=PUSH, nodes={"copy": tap}, output=to_file()), *range(30))
    tapped = arrived(workspace, "tap.txt")
    assert sorted(n % 3 for n in tapped) == [0, 1, 2]
    assert min(tapped) > 2
    assert workspace.states() == ["delivered"] * 30


async def test_a_group_keeps_to_the_rate(workspace, autojump_clock):
    tap = {"tap": "file", "with": {"path": "tap.txt"}, "rate": "5/m"}
    async with running(workspace.define(input=PUSH, nodes={"copy": tap}, output=to_file())) as live:
        await live.offer(range(12))
        for count in (5, 10, 12):
            await trio.sleep(50)
            assert len(arrived(workspace, "tap.txt")) == count


async def test_a_full_disk_holds_a_group_and_fails_none(workspace, monkeypatch, autojump_clock):
    failures, real = [OSError(errno.ENOSPC, "full")] * 3, LockedFile.append

    def fill_up(file, content):
        if failures:
            raise failures.pop()
        return real(file, content)

    monkeypatch.setattr(LockedFile, "append", fill_up)
    async with running(define(workspace)) as live:
        await live.offer(range(20))
        await trio.sleep(10)
    assert sorted(arrived(workspace, "tap.txt")) == sorted(arrived(workspace)) == list(range(20))
