import os

import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_runner.config.loading import load_config


async def refusal(engine, op, **args):
    with pytest.raises(PipoError) as caught:
        await engine.perform(op, args)
    assert caught.value.hint
    return caught.value


async def test_an_edit_keeps_the_rest_of_the_file(site):
    file, on = site.home / "config.yaml", "engine:\n  mcp:\n    auto_approve: true\n"
    edits = [
        (None, on),
        ("", on),
        ("# all off", "# all off\n" + on),
        ("\ufeff# off\r\n", "\ufeff# off\r\n" + on.replace("\n", "\r\n")),
        ("engine:\n", on),
        (
            "engine:\n  mcp:\n    auto_approve: false # why\n  idle: '9m'\n",
            "engine:\n  mcp:\n    auto_approve: true # why\n  idle: '9m'\n",
        ),
    ]
    async with site.configure(listen=None).engine() as (engine, _):
        for before, after in edits:
            file.unlink()
            if before is not None:
                file.write_bytes(before.encode())
            await engine.perform("set_auto_approve", {"auto_approve": True})
            assert file.read_bytes().decode() == after
        assert engine.config.engine.mcp.auto_approve
        assert (await engine.perform("settings"))["auto_approve"]


async def test_settings_changed_together_both_last_and_a_link_stays_one(site):
    link, real = site.home / "config.yaml", site.folder / "kept-in-git.yaml"
    link.unlink()
    link.symlink_to(real)
    real.write_text("engine: {idle: 9m}\n")
    real.chmod(0o640)
    path = str(site.folder / "new: #1" / "größer")
    async with site.engine() as (engine, _):
        assert (await engine.perform("settings"))["workspace_from"] == "default"
        async with trio.open_nursery() as both:
            both.start_soon(engine.perform, "set_workspace", {"path": f"{path}/", "create": True})
            both.start_soon(engine.perform, "set_auto_approve", {"auto_approve": True})
        assert await engine.perform("settings") == {
            "workspace": path,
            "workspace_from": "settings",
            "home": site.at.path,
            "auto_approve": True,
        }
        assert (await engine.perform("engine"))["workspace"] == path
        assert load_config(site.at) == engine.config
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


async def test_a_refused_change_changes_nothing(site):
    file = site.home / "config.yaml"
    async with site.configure(listen=None).engine() as (engine, _):
        before = await engine.perform("settings")
        for damaged in ["engine: [hunter2", "- a list\n", "engine: 3\n", "a: 1\na: 2\n"]:
            file.write_text(damaged)
            error = await refusal(engine, "set_workspace", path=str(site.folder))
            assert (error.code, file.read_text()) == ("config", damaged)
            assert str(file) in error.message
            assert "hunter2" not in error.message
        for path, create, code in [
            ("relative", True, "bad_request"),
            ("~root", False, "bad_request"),
            ("/a\0b", True, "bad_request"),
            (f"{site.folder}/missing", False, "not_found"),
            (f"{site.folder}/{'x' * 300}", True, "bad_request"),
            (f"{site.folder}{'/x' * 1500}", True, "bad_request"),
            (str(file), True, "bad_request"),
            (f"{file}/below", True, "bad_request"),
        ]:
            assert (await refusal(engine, "set_workspace", path=path, create=create)).code == code
        assert await engine.perform("settings") == before


async def test_folders_are_listed_for_choosing(site, monkeypatch):
    monkeypatch.setenv("HOME", str(site.folder))
    for name in ["b", "A", ".git", "node_modules", *(f"b/{n}" for n in range(501))]:
        (site.folder / name).mkdir()
    os.mkdir(os.fsencode(site.folder) + b"/\xff")
    (site.folder / "file").touch()
    (site.folder / "loop").symlink_to("loop")
    async with site.configure(listen=None).engine() as (engine, _):
        assert await engine.perform("folders") == {
            "path": str(site.folder),
            "parent": str(site.folder.parent),
            "folders": ["A", "b"],
            "more": False,
        }
        crowded = await engine.perform("folders", {"path": "~/A/../b"})
        assert (len(crowded["folders"]), crowded["more"]) == (500, True)
        assert (await engine.perform("folders", {"path": "//"}))["parent"] is None
        assert (await refusal(engine, "folders", path="~/missing")).code == "not_found"
        assert (await refusal(engine, "folders", path="~/file")).code == "bad_request"
