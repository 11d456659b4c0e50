import os
import shutil
from pathlib import Path

import pytest
import trio

from pipo_engine.builder.encodings import as_saved, as_shown
from tests.support.builder import DRAFT, page_at

EXAMPLES = Path(__file__).parents[3] / "examples"
MIXED = DRAFT.replace("\n", "\r\n", 5)
FORMS = [
    (DRAFT.rstrip(), "utf-8"),
    (MIXED, "utf-8-sig"),
    ("\ufeff" + DRAFT.replace("\n", "\r\n"), "utf-16-be"),
    (DRAFT, "utf-16"),
    (DRAFT, "utf-32-le"),
]


@pytest.mark.parametrize(("text", "encoding"), FORMS)
def test_an_edit_keeps_the_encoding_and_each_line_end(text, encoding):
    saved = text.encode(encoding)
    assert as_shown(saved).rstrip() == DRAFT.rstrip()
    edited = as_saved(as_shown(saved).replace("* 2", "* 3"), saved)
    assert edited == text.replace("* 2", "* 3").encode(encoding)


async def test_opening_and_saving_changes_no_byte(site):
    shutil.copytree(EXAMPLES, site.folder / "examples")
    for number, (text, encoding) in enumerate([*FORMS, (f"# é\n{DRAFT}", "latin-1")]):
        (site.folder / f"{number}.pipo").write_bytes(text.encode(encoding))
    async with page_at(site) as page:
        listed = (await page.ask("?files"))["files"]
        assert [each["file"] for each in listed] == sorted(map(str, site.folder.rglob("*.pipo")))
        for file in (each["file"] for each in listed):
            before, opened = await trio.Path(file).read_bytes(), await page.ask("?open", file=file)
            source = opened["source"]
            if opened["ok"]:
                value = opened["pipeline"]
                source = (await page.ask("check", pipeline=value, base=source, file=file))["source"]
            await page.ask("save", file=file, source=source, expect=opened["hash"])
            assert await trio.Path(file).read_bytes() == before
            assert opened["ok"] != file.endswith("/5.pipo")
            assert bool(opened["fixtures"]) == Path(file).with_name("fixtures").exists()


async def test_what_the_page_has_not_seen_is_not_overwritten_unasked(site):
    file, link = site.folder / "new/shop.pipo", site.folder / "link.pipo"
    async with page_at(site) as page:
        assert (await page.ask("?files"))["files"] == []
        first = await page.ask("save", file=file, source=DRAFT)
        assert first["created"]
        assert [each["name"] for each in (await page.ask("?files"))["files"]] == ["shop"]
        assert await page.refused("save", file=file, source="a: 1") == (409, "conflict")

        file.write_text("theirs: 1\n")
        now = (await page.ask("?disk", file=file))["hash"]
        stale = await page.send("save", file=file, source=DRAFT, expect=first["hash"])
        assert (stale.status_code, stale.json()["hash"]) == (409, now)
        assert file.read_text() == "theirs: 1\n"

        link.symlink_to(file)
        file.chmod(0o640)
        saved = await page.ask("save", file=link, source="a: [", overwrite=True)
        assert [each["code"] for each in saved["diagnostics"]] == ["P001"]
        assert (link.is_symlink(), file.read_text()) == (True, "a: [")
        assert file.stat().st_mode & 0o777 == 0o640

        file.unlink()
        assert (await page.ask("?disk", file=file))["hash"] is None
        gone = await page.refused("save", file=file, source=DRAFT, expect=saved["hash"])
        assert gone == (409, "conflict")

        schema = {"file": file, "path": "./schemas/a.json"}
        assert not (await page.ask("?schema", **schema))["exists"]
        assert await page.refused("schema", **schema, schema={"type": 1}) == (400, "bad_request")
        await page.ask("schema", **schema, schema={"type": "object"})
        assert await page.refused("schema", **schema, schema={}) == (409, "conflict")
        (written := file.parent / "schemas/a.json").write_text('{ "type":"string" }')
        read = await page.ask("?schema", **schema)
        await page.ask("schema", **schema, schema=read["schema"], expect=read["hash"])
        assert written.read_text() == '{ "type":"string" }'


async def test_only_the_workspace_and_known_pipelines_are_within_reach(site, tmp_path):
    (inside := tmp_path / "workspace").mkdir()
    (outside := site.folder / "other.pipo").write_text(DRAFT)
    (inside / "out.pipo").symlink_to(outside)
    (inside / "away").symlink_to(site.folder)
    (inside / "notes.txt").write_text("")
    (inside / "notes.pipo").symlink_to(inside / "notes.txt")
    (inside / "huge.pipo").write_text("#" * (2 << 20))
    os.mkfifo(inside / "pipe.pipo")
    refusals = {
        403: [outside, inside / "out.pipo", inside / "away/new.pipo", site.home / "a.pipo"],
        400: ["a.pipo", *(f"{inside}/{n}" for n in ("../a.pipo", "a\0.pipo", "a" * 300 + ".pipo"))],
        413: [inside / "huge.pipo"],
    }
    refusals[400] += [inside / name for name in ("notes.txt", "notes.pipo", "pipe.pipo")]
    async with page_at(site, inside) as page:
        for status, files in refusals.items():
            for file in files:
                assert (await page.refused("?open", file=file))[0] == status, file
                saving = page.refused("save", file=file, source="", overwrite=True)
                assert (await saving)[0] == status, file
        for path in ("../a.json", "/a.json", "away/a.json", ".pipo-origin.json", "a.py"):
            asked = page.refused("schema", file=inside / "a.pipo", path=path, schema={})
            assert (await asked)[0] in (400, 403), path
        assert [each["rel"] for each in (await page.ask("?files"))["files"]] == ["huge.pipo"]

        await page.engine.perform("start_file", {"file": str(outside)})
        running = (await page.ask("?open", pipeline="shop"))["running"]
        assert running == {
            "name": "shop",
            "state": "running",
            "version": 1,
            "version_source": DRAFT,
        }
        deeper = await page.refused("schema", file=outside, path="new/a.json", schema={})
        assert deeper == (403, "forbidden")


async def test_a_workspace_around_the_home_does_not_open_it(site, tmp_path):
    source = DRAFT.replace("via: push", "via: push\n  schema: ./home/config.yaml")
    async with page_at(site, tmp_path) as page:
        file = tmp_path / "a.pipo"
        assert (await page.refused("?schema", file=file, path="home/bots.json"))[0] == 403
        assert (await page.refused("save", file=site.home / "a.pipo", source=""))[0] == 403
        checked = await page.ask("check", source=source, file=file)
        assert [each["code"] for each in checked["diagnostics"]] == ["P014"]
