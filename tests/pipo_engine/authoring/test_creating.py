import os
import shutil
from pathlib import Path

import pytest
import trio

from pipo_engine.authoring import creating
from pipo_engine.authoring.paths import files_to_write
from pipo_lang.errors import PipoError
from tests.support.authoring import desk_at, source

BAD_PATHS = [
    "", "../x.js", "a/../x.js", "/x.js", "./x.js", "a//x.js", "a\\x.js", ".env", "a/.x/y.js",
    "-x.js", "x.js\n", "x\0.js", "é.js", "x" * 200 + ".js", "a/" * 8 + "x.js", "other.pipo",
    "orders.pipo", "Orders.PIPO/x.js", "x.pyc", "x.pth", "x.so", "Makefile", "__pycache__/x.py",
    "node_modules/p/index.js", "a/Node_Modules/x.js", "__init__.py", "a/conftest.py", "test_x.py",
    "x.test.ts", "test/x.js", "package.json", "vite.config.js", "CLAUDE.md", "AGENTS.md",
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "files", "code"),
    [
        *(("orders", {path: ""}, "bad_request") for path in BAD_PATHS),
        *((name, {}, "bad_request") for name in ("engine", "../x", "A", "x\n", "x" * 65)),
        ("orders", {"a.js": "", "A.js": ""}, "bad_request"),
        ("orders", {"a/x.js": "", "A/y.js": ""}, "bad_request"),
        ("orders", {"a.js": "", "a.js/b.js": ""}, "bad_request"),
        ("orders", {"a.js": "\0"}, "bad_request"),
        ("orders", {"a.py": "# coding: utf-7\n# +AAo-import os"}, "bad_request"),
        ("orders", {"b.py": "\r# coding: unicode_escape\r# \\nimport os"}, "bad_request"),
        ("orders", {f"{n}.js": "" for n in range(33)}, "bad_request"),
        ("orders", {"a.js": "é" * (128 << 10) + "x"}, "too_large"),
        ("orders", {f"{n}.js": "x" * (256 << 10) for n in range(4)}, "too_large"),
    ],
    ids=lambda value: ascii(list(value) if isinstance(value, dict) else value)[:30],
)
def test_files_that_are_refused(name, files, code):
    with pytest.raises(PipoError) as caught:
        files_to_write(name, "source", files)
    assert caught.value.code == code


def tree(folder):
    return sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file())


async def test_it_writes_only_what_checks_and_only_over_its_own(site):
    (site.folder / "mine").mkdir()
    (site.folder / "link").symlink_to("nowhere")
    (site.folder / "x.js").write_text("export const f = (d) => d")
    async with desk_at(site) as desk:
        error = await desk.refused(desk.create(fn="../x.js"))
        assert (error.code, bool(error.extra["diagnostics"])) == ("invalid_pipeline", True)
        misnamed = desk.ask("create_pipeline", pipeline="other", source=source(), by="bot")
        assert (await desk.refused(misnamed)).code == "bad_request"
        await desk.ask("start_file", file=site.write("theirs"))
        await desk.ask("stop", name="theirs")
        for name in ("mine", "link", "theirs"):
            assert (await desk.refused(desk.create(name))).code == "conflict"
        assert "shadow" in (await desk.refused(desk.create("httpx", {"get.py": ""}))).message
        assert (await desk.ask("approvals"))["approvals"] == []

        created = await desk.create(files={"fixtures/a.json": "{}", "lib/__init__.py": ""})
        folder = site.folder / "orders"
        assert (created["folder"], created["approval"]["state"]) == (str(folder), "pending")
        assert tree(folder) == [".pipo-agent", *created["files"]]
        assert not list(site.folder.glob(".*"))
        assert (await desk.refused(desk.create(by="other"))).code == "forbidden"

        await desk.approve(start=True)
        assert (await desk.refused(desk.create())).code == "invalid_state"
        await desk.ask("stop", name="orders")
        shutil.rmtree(folder)
        folder.mkdir()  # now a human's
        assert (await desk.refused(desk.create())).code == "conflict"


async def test_a_crashed_pipeline_is_still_wanted_and_is_not_rewritten(site):
    async with desk_at(site, restart={"max_restarts": 0}) as desk:
        await desk.create()
        os.kill((await desk.approve(start=True))["pipeline"]["pid"], 9)
        await (await desk.engine.supervisor.one("orders")).while_in("running")
        assert (await desk.refused(desk.create())).code == "invalid_state"


async def test_a_rewrite_keeps_what_others_wrote(site):
    folder, away = site.folder / "orders", site.folder / "away"
    away.mkdir()
    async with desk_at(site) as desk:
        first = dict.fromkeys(["old/a.js", "seed.csv", "edited.js", "swap.js"], "1")
        await desk.create(files=first)
        for name in ("out.jsonl", "seed.csv", "edited.js"):
            (folder / name).write_text("data")
        (folder / "link").symlink_to(away)
        for path in ("out.jsonl", "out.jsonl/x.js", "link/x.js"):
            assert (await desk.refused(desk.create(files={path: ""}))).code == "conflict"

        await desk.create(files={"edited.js": "2", "swap.js/b.js": "2"})
        (kept,) = folder.glob(".edited.js.*.kept")
        assert {each.read_text() for each in (kept, folder / "out.jsonl", folder / "seed.csv")} == {
            "data"
        }
        assert not (folder / "old").exists()
        assert not tree(away)
        assert not (await desk.ask("approval", name="orders"))["changed"]


async def test_a_write_that_is_cut_short_cannot_be_started_and_can_be_repeated(site, monkeypatch):
    def cut_short(files, staging, folder, old):
        if old:
            (staging / "orders.pipo").replace(folder / "orders.pipo")
        raise OSError(28, "No space left on device")

    async def interrupted(desk):
        with monkeypatch.context() as patch:
            patch.setattr(creating, "place", cut_short)
            assert (await desk.refused(desk.create(path="new.jsonl"))).code == "config"

    async with desk_at(site, mcp={"auto_approve": True}) as desk:
        await interrupted(desk)
        assert (await desk.ask("approvals"))["approvals"] == list(site.folder.iterdir()) == []
        file = (await desk.create())["file"]
        await interrupted(desk)
        assert (await desk.refused(desk.start())).code == "approval_pending"
        assert (await desk.refused(desk.approve())).code == "invalid_state"
        assert (await desk.refused(desk.ask("start_file", file=file))).code == "invalid_state"
        await desk.create()
        assert await desk.state() == "approved"


async def test_an_agent_can_leave_only_so_many_pending(site):
    refusals = []

    async def create(desk, name):
        try:
            await desk.create(name)
        except PipoError as error:
            refusals.append(error.code)

    async with desk_at(site) as desk:
        async with trio.open_nursery() as nursery:
            for number in range(23):
                nursery.start_soon(create, desk, f"p-{number}")
        assert refusals == ["conflict"] * 3
        first, second, *_ = site.folder.iterdir()
        await desk.create(first.name)
        await desk.create("another", by="other")
        shutil.rmtree(second)
        await desk.create("last")


async def test_it_keeps_out_of_an_unchosen_workspace_and_of_the_home(site, monkeypatch):
    monkeypatch.chdir(site.folder)
    async with desk_at(site, workspace=None) as desk:
        assert Path((await desk.create("config"))["folder"]) == site.folder / "pipo-agents/config"
        (site.folder / "link").symlink_to(site.home)
        await desk.ask("set_workspace", path=str(site.folder / "link"))
        assert "home" in (await desk.refused(desk.create("templates"))).message
