import errno
import os
import shutil

import pytest
import trio

from pipo_connectors.watch import input as watch_input
from pipo_lang.errors import PipoError
from pipo_sdk.testing import InputContract, Source
from tests.support.sample_files import append, arrived, run_briefly
from tests.support.virtual import running
from tests.support.workspace import to_file, until

ALL = ["create", "change", "delete"]


@pytest.fixture
def inbox(workspace):
    (workspace.folder / "inbox").mkdir()
    return workspace.folder / "inbox"


def define(workspace, path="inbox", keys=(), **settings):
    input = {"via": "watch", "with": {"path": path, **settings}}
    return workspace.define(**{"input": input, "output": to_file(), "concurrency": 1, **dict(keys)})


def events(workspace):
    return [f"{data['event']} {data['name']}" for data in arrived(workspace)]


class TestContract(InputContract):
    @pytest.fixture
    def source(self, inbox):
        return Source(
            input={"via": "watch", "with": {"path": "inbox/*", "read": "content", "settle": "0s"}},
            add=lambda numbers: [append(inbox / f"{n:04}", str(n)) for n in numbers],
            number_of=lambda data: int(data["content"]),
            seconds=1.2,
        )


async def test_a_files_life_is_three_packets(workspace, inbox, autojump_clock):
    file, nodes = inbox / "a.txt", {"n": {"tap": "log", "with": {"message": "${meta.source}"}}}
    async with running(define(workspace, keys={"nodes": nodes}, events=ALL)):
        for content in ("1", "22"):
            file.write_text(content)
            os.utime(file, (1, 1))
            await trio.sleep(3)
        file.unlink()
        await trio.sleep(3)
    same, time = {"path": str(file), "name": "a.txt"}, {"mtime": "1970-01-01T00:00:01.000Z"}
    assert arrived(workspace) == [
        {"event": "create", **same, "size": 1, **time},
        {"event": "change", **same, "size": 2, **time},
        {"event": "delete", **same, "size": 2},
    ]
    assert f"{file}#change@1000" in workspace.log()


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("inbox", [".b.csv", "a.csv", "c.txt", "x/d.csv", "x/y/e.csv"]),
        ("inbox/*.csv", [".b.csv", "a.csv"]),
        ("./inbox/**/*.csv", [".b.csv", "a.csv", "x/d.csv", "x/y/e.csv"]),
        ("inbox/*/?.csv", ["x/d.csv"]),
        ("inbox/[!a].{csv,t{x,s}t}", ["c.txt"]),
        ("inbox/{c.txt,x/d.csv}", ["c.txt", "x/d.csv"]),
        ("inbox/x/d.csv", ["d.csv"]),
        ("${env.FILES}", ["c.txt"]),
    ],
)
async def test_the_path_chooses_the_files(workspace, inbox, path, names, autojump_clock):
    for name in ("c.txt", "a.csv", ".b.csv", "x/d.csv", "x/y/e.csv"):
        append(inbox / name, "text")
    (inbox / "link.csv").symlink_to(inbox / "a.csv")
    (inbox / "round").symlink_to(inbox)
    os.mkfifo(inbox / "pipe.csv")
    define(workspace, path, {"env": ["FILES"]}, backfill=True, read="content")
    await run_briefly(workspace, environ={"FILES": "inbox/*.txt"})
    assert [data["name"] for data in arrived(workspace)] == names


async def test_a_first_start_leaves_files_alone_and_later_ones_catch_up(
    workspace, inbox, autojump_clock
):
    for name in "abc":
        append(inbox / name, "x")
    await run_briefly(define(workspace, events=ALL))
    assert "leaving alone 3 files" in workspace.log()
    append(inbox / "a", "y")
    (inbox / "b").unlink()
    append(inbox / "d", "x")
    await run_briefly(workspace)
    await run_briefly(workspace)
    assert events(workspace) == ["change a", "delete b", "create d"]


async def test_events_that_were_not_asked_for_are_still_remembered(
    workspace, inbox, autojump_clock
):
    async with running(define(workspace, events=["change"])):
        for _ in range(2):
            append(inbox / "a", "x")
            await trio.sleep(3)
    assert events(workspace) == ["change a"]


async def test_a_file_written_in_bursts_is_read_once(workspace, inbox, autojump_clock):
    async with running(define(workspace, read="content")):
        for burst in "abc":
            append(inbox / "a", burst)
            await trio.sleep(1)
        await trio.sleep(3)
    assert [data["content"] for data in arrived(workspace)] == ["abc"]


async def test_content_is_text_up_to_a_size(workspace, inbox, autojump_clock):
    append(inbox / "a", "é".encode("utf-16"))
    append(inbox / "b", b"\x81")
    append(inbox / "c", "x" * 1025)
    await run_briefly(define(workspace, read="content", max_size="1KiB", backfill=True))
    contents = [(data["content"], data.get("truncated")) for data in arrived(workspace)]
    assert contents == [("é", None), ("\ufffd", None), (None, True)]


async def test_odd_files_are_logged_and_the_others_arrive(workspace, inbox, autojump_clock):
    async with running(define(workspace, read="content", settle="5s")):
        for name in ("a", os.fsdecode(b"caf\xe9"), "z"):
            append(inbox / name, "x")
        await trio.sleep(2)
        (inbox / "a").unlink()
        await trio.sleep(20)
    assert events(workspace) == ["create z"]
    assert workspace.log().count("is not UTF-8") == 1
    assert "went before it had settled" in workspace.log()


@pytest.mark.parametrize("locked", ["inbox", "sub"])
async def test_an_unreadable_folder_is_not_a_deletion(
    workspace, inbox, monkeypatch, locked, autojump_clock
):
    def scandir(path, real=os.scandir):  # permissions do not bind root
        if str(path).endswith(f"/{locked}/"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    append(inbox / "sub/a", "x")
    async with running(define(workspace, events=ALL)):
        with monkeypatch.context() as patch:
            patch.setattr(os, "scandir", scandir)
            await trio.sleep(5)
        append(inbox / "sub/b", "x")
        await trio.sleep(3)
    assert events(workspace) == ["create sub/b"]
    assert workspace.log().count("Permission denied") == 1


@pytest.mark.parametrize("path", ["inbox", "inbox/*"])
async def test_a_folder_may_come_late_and_be_away_for_a_while(workspace, path, autojump_clock):
    inbox = workspace.folder / "inbox"
    async with running(define(workspace, path, events=ALL)):
        await trio.sleep(3)
        append(inbox / "a", "x")
        await trio.sleep(3)
        away = inbox.rename(workspace.folder / "away")
        await trio.sleep(3)
        away.rename(inbox)
        await trio.sleep(3)
    assert events(workspace) == ["create a"]


@pytest.mark.parametrize(
    "output",
    [
        to_file("out.csv"),
        to_file("done/${meta.packet_id}"),
        to_file("${data.path}.done", mode="write"),
        to_file("${data.path}"),
        {"to": "sqlite", "with": {"path": "out.db", "table": "t", "create": True}},
        {"to": "stdout"},
    ],
)
async def test_nothing_that_the_pipeline_writes_comes_back(workspace, output, autojump_clock):
    async with running(define(workspace, "../**", {"output": output})):
        append(workspace.folder / "a", "x")
        await trio.sleep(10)
        assert workspace.states() == ["delivered"]
        append(workspace.folder / "a", "x")
        await trio.sleep(10)
    assert workspace.states() == ["delivered"] * 2


async def test_the_systems_events_need_no_scan(workspace, inbox, monkeypatch):
    monkeypatch.setattr(watch_input, "_SCAN_MS", 3_600_000)
    append(workspace.folder / "elsewhere/b", "x")
    async with define(workspace, settle="0s", events=ALL).running():
        with trio.fail_after(20):
            while not events(workspace):  # until the listening has begun
                append(inbox / "a", "x")
                await trio.sleep(0.15)
        (workspace.folder / "elsewhere").rename(inbox / "moved")
        await until(lambda: "create moved/b" in events(workspace))
        shutil.move(inbox / "moved", workspace.folder)
        await until(lambda: "delete moved/b" in events(workspace))


async def test_an_unknown_encoding_refuses_the_start(workspace, autojump_clock):
    with pytest.raises(PipoError, match="not a known text encoding"):
        await run_briefly(define(workspace, read="rows", encoding="klingon"))


@pytest.mark.parametrize("settings", [{"read": "rows", "events": ALL}, {"delimiter": ";"}])
def test_settings_that_contradict_each_other_fail_the_check(workspace, settings):
    with pytest.raises(AssertionError, match="P002"):
        define(workspace, **settings).plan()


@pytest.mark.parametrize(
    ("path", "file", "name"),
    [
        ("./Scans [2027]", "Scans [2027]/x/a.txt", "x/a.txt"),
        ("Scans [2027]/", "Scans [2027]/a.txt", "a.txt"),
        ("Scans [2027]/{a,b}/*.txt", "Scans [2027]/{a,b}/a.txt", "a.txt"),
        ("Scans [2027]/a.txt", "Scans [2027]/a.txt", "a.txt"),
        ("inbox/a [1].txt", "inbox/a [1].txt", "a [1].txt"),
        ("inbox/*/a.txt", "inbox/*/a.txt", "*/a.txt"),
    ],
)
@pytest.mark.parametrize("is_there", [True, False])
async def test_a_path_that_exists_as_written_is_watched(
    workspace, path, file, name, is_there, autojump_clock
):
    if is_there:
        (workspace.folder / file).parent.mkdir(parents=True)
    async with running(define(workspace, path)):
        append(workspace.folder / file, "1")
        await trio.sleep(10)
    assert events(workspace) == [f"create {name}"]


@pytest.mark.parametrize("path", ["~", "~/inbox", "~/inbox/*.csv"])
async def test_a_tilde_is_said_not_to_be_expanded(workspace, path, autojump_clock):
    await run_briefly(define(workspace, path))
    assert workspace.log().count("~ is not expanded") == 1
