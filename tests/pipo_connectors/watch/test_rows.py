import pytest
import trio

from pipo_sdk.testing import InputContract, Source
from tests.support.sample_files import append, arrived, run_briefly
from tests.support.virtual import running
from tests.support.workspace import to_file

TABLE = [{"sku": "007", "name": "café"}, {"sku": "8", "name": "x"}]
PLACE = {"transform": "map", "with": {"data": "${meta.file} ${meta.row} ${meta.occurrence}"}}


def block(**settings):
    return {"via": "watch", "with": {"path": "in/", "read": "rows", "backfill": True, **settings}}


def define(workspace, keys=(), **settings):
    return workspace.define(input=block(**settings), output=to_file(), concurrency=1, **dict(keys))


async def rows_of(workspace, content, name="a.csv", **settings):
    append(workspace.folder / "in" / name, content)
    await run_briefly(define(workspace, **settings))
    return arrived(workspace)


class TestContractOfNewFiles(InputContract):
    @pytest.fixture
    def source(self, workspace):
        def add(numbers):
            rows = "".join(f"{number},x\nbad\n" for number in numbers)
            append(workspace.folder / f"in/{numbers[0]:04}.csv", f"n,more\n{rows}")

        return Source(
            input=block(settle="0s", events=["create"]),
            add=add,
            number_of=lambda data: int(data["n"]),
            seconds=1.2,
        )


class TestContractOfAGrowingFile(InputContract):
    @pytest.fixture
    def source(self, workspace):
        file = workspace.folder / "in/a.jsonl"
        return Source(
            input=block(settle="0s"),
            add=lambda numbers: append(file, "".join(f"{number}\n" for number in numbers)),
            number_of=lambda data: data,
            seconds=1.2,
        )


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.csv", "\ufeffsku,name\r\n007,café\r\n\r\n8,x", {}),
        ("a.csv", "Stock\r\rsku;name\r007;café\r8;x\r".encode("cp1252"), {}),
        ("a.txt", "sku\tname\n007\tcafé\n8\tx\n".encode("utf-16"), {}),
        ("a.csv", "sku|name\n007|café\n8|x\n", {"delimiter": "|"}),
        ("a.csv", "By: me\nOn: 1,2\nsku,name\n007,café\n8,x\n", {"header": "sku"}),
        ("a.csv", "sku,name\n007,café\n8,x\n".encode("mac-roman"), {"encoding": "macintosh"}),
        ("a", '\ufeff{"sku":"007","name":"café"}\r\n\n{"sku":"8","name":"x"}', {}),
    ],
)
async def test_files_read_the_same_however_they_were_saved(
    workspace, name, content, settings, autojump_clock
):
    assert await rows_of(workspace, content, name, **settings) == TABLE
    assert "hint" not in workspace.log()


@pytest.mark.parametrize(
    "bad", ["1,2,3", "1", '1,"open', '1,"a"b', '1,a"b', "1," + "x" * 2**21], ids=len
)
@pytest.mark.parametrize("later", ["8,x", '8,"x"'])
async def test_a_bad_row_is_logged_and_costs_no_other(workspace, bad, later, autojump_clock):
    assert await rows_of(workspace, f"sku,name\n{bad}\n007,café\n{later}\n") == TABLE
    assert workspace.log().count("hint:") == workspace.log().count("a.csv: line 2 ") == 1


async def test_large_cells_and_line_ends_in_cells_stay_intact(workspace, autojump_clock):
    rows = await rows_of(workspace, 'a,b\r\n"x,""y""\r\nz",' + "é" * 200_000 + "\r\n")
    assert rows == [{"a": 'x,"y"\r\nz', "b": "é" * 200_000}]


async def test_bad_files_are_logged_once_and_stop_no_other(workspace, autojump_clock):
    files = {"1.csv": "a,a\n1,2\n", "2.json": "[\n1\n]", "3.csv": "a\n" * 900, "4.csv": ""}
    for name, content in files.items():
        append(workspace.folder / "in" / name, content)
    assert await rows_of(workspace, '{"t":NaN}\n7\n', "5.jsonl", max_size="1KiB") == [7]
    for cause in ("twice", "one JSON document", "larger than 1KiB", "line 1 is not JSON"):
        assert workspace.log().count(cause) == 1


async def test_a_refused_file_is_read_once_the_settings_fit(workspace, autojump_clock):
    content = "Stock\nBy me\nToday\nsku,name\n007,café\n8,x\n"
    async with running(define(workspace, events=["create"])):
        append(workspace.folder / "in/a.csv", content)
        await trio.sleep(10)
    assert arrived(workspace) == []
    assert workspace.log().count("with.header") == 1
    await run_briefly(define(workspace, events=["create"], header="sku"))
    assert arrived(workspace) == TABLE


async def test_a_file_rewritten_while_it_is_read_is_never_a_mixture(workspace, autojump_clock):
    file, padding = workspace.folder / "in/a.jsonl", " " * 300_000 + "\n"
    append(file, f"1{padding}" * 12)
    async with running(define(workspace, {"buffer": {"max": 1}})) as live:
        await live.do("pause")
        await trio.sleep(3)
        file.write_text(f"22{padding}" * 12)
        await live.do("resume")
        await trio.sleep(5)
    old = arrived(workspace).count(1)
    assert 0 < old < 12
    assert arrived(workspace) == [1] * old + [22] * 12


async def test_a_flood_of_bad_rows_is_summed_up(workspace, autojump_clock):
    assert await rows_of(workspace, "no\n" * 500 + "1\n", "a.jsonl") == [1]
    assert workspace.log().count("is not JSON") == 100
    assert "500 rows were skipped" in workspace.log()


async def test_twins_are_counted_through_a_whole_file_and_a_restart(workspace, autojump_clock):
    others = "".join(f"{number},y\n" for number in range(2500))
    append(workspace.folder / "in/a.csv", f'a,b\n1,x\n"1",x\n{others}1,x\n')
    append(workspace.folder / "in/b.csv", "a,b\n1,x\n")
    define(workspace, {"nodes": {"x": {"filter": 'data.b == "x"'}, "place": PLACE}})
    await run_briefly(workspace)
    append(workspace.folder / "in/a.csv", "1,x\n")
    await run_briefly(workspace)
    places = ["a.csv 1 1", "a.csv 2 2", "a.csv 2503 3", "b.csv 1 1", "a.csv 2504 4"]
    assert arrived(workspace) == places


@pytest.mark.parametrize(
    ("before", "after", "sent"),
    [
        ("1\n2\n", "1\n2\n", []),
        ("1\n2\n", "1\n2\n3\n", [3]),
        ("1\n2", "1\n2\n3", [3]),
        ("1\n2", "1\n25\n3\n", [25, 3]),
        ("1\n2\n", "9\n2\n3\n", [9, 2, 3]),
        ("1\n2\n", "1\n", [1]),
    ],
)
async def test_a_grown_file_goes_on_and_any_other_starts_anew(
    workspace, before, after, sent, autojump_clock
):
    await rows_of(workspace, before, "a.jsonl")
    (workspace.folder / "in/a.jsonl").write_text(after)
    await run_briefly(workspace)
    assert arrived(workspace) == [1, 2, *sent]


async def test_a_file_that_comes_back_after_its_deletion_is_new(workspace, autojump_clock):
    file = workspace.folder / "in/a.jsonl"
    async with running(define(workspace)):
        for _ in range(2):
            append(file, "1\n")
            await trio.sleep(3)
            file.unlink()
            await trio.sleep(3)
    assert arrived(workspace) == [1, 1]
