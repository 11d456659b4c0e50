import json

import psutil
import trio

from pipo_engine.authoring import checker
from tests.support.authoring import desk_at, source

SAMPLE = [{"name": "one", "data": {"n": 1}}]


def compilers():
    alive = (each for each in psutil.Process().children() if each.status() != "zombie")
    return [each for each in alive if "pipo_runner.compiler" in each.cmdline()]


async def test_a_check_sees_only_the_folder_of_the_pipeline_that_it_names(site, monkeypatch):
    monkeypatch.chdir(site.folder)
    for file in (
        site.folder / "s.json",
        site.home.parent / "named.json",
        site.home.parent / "x.json",
    ):
        file.write_text("{}")
    async with desk_at(site) as desk:
        file = site.write("theirs", input={"via": "http", "schema": "../named.json"})
        await desk.ask("start_file", file=file)
        await desk.create(files={"own.json": "{}"})
        for pipeline, schema, ok in [
            (None, "s.json", False),
            (None, str(site.folder / "s.json"), False),
            ("theirs", "s.json", True),
            ("theirs", "../named.json", True),
            ("theirs", "../x.json", False),
            ("orders", "own.json", True),
            ("orders", "../s.json", False),
        ]:
            text = source(input={"via": "http", "schema": schema})
            checked = await desk.ask("check_source", source=text, pipeline=pipeline)
            assert (checked["ok"], checked["errors"]) == (ok, int(not ok)), (pipeline, schema)
        unknown = desk.ask("check_source", source="", pipeline="../project")
        assert (await desk.refused(unknown)).code == "not_found"
    assert not compilers()


async def test_a_check_that_is_cut_off_does_not_spoil_the_next(site, monkeypatch):
    async with desk_at(site) as desk:
        assert not (await desk.ask("check_source", source="a: ["))["ok"]
        (stuck,) = compilers()
        stuck.suspend()
        with monkeypatch.context() as patch:
            patch.setattr(checker, "_PATIENCE_S", 0.05)
            assert (await desk.refused(desk.ask("check_source", source=""))).code == "too_large"
        with trio.move_on_after(0.05):
            await desk.ask("check_source", source="a: [")
        assert (await desk.ask("check_source", source=source()))["ok"]
        assert len(compilers()) == 1


async def test_python_runs_only_once_a_human_has_approved_those_very_files(site):
    proof = site.home.parent / "ran"
    files = {"m.py": f"open({str(proof)!r}, 'w').close()\ndef f(data, meta): return data\n"}

    async def runs(desk, **args):
        proof.unlink(missing_ok=True)
        await desk.ask("test_pipeline", pipeline="orders", fixtures=SAMPLE, **args)
        return proof.exists()

    async with desk_at(site, mcp={"auto_approve": True}) as desk:
        await desk.create(files=files, fn="m.py")
        assert not await runs(desk)
        await desk.approve()
        assert await runs(desk)
        assert not await runs(desk, source=source(fn="m.py", path="other.jsonl"))
        (site.folder / "orders/m.py").write_text(files["m.py"] + "# edited\n")
        assert not await runs(desk)


async def test_the_folders_fixtures_serve_unless_they_lead_out_of_it(site):
    (site.folder / "fixtures").mkdir()
    (site.folder / "fixtures/near.json").write_text("1")
    (site.home.parent / "far.json").write_text('"private"')
    (site.folder / "fixtures/far.json").symlink_to(site.home.parent / "far.json")
    files = {"m.js": "export const f = (d) => ({n: d.n + 41})", "fixtures/a.json": '{"n": 1}'}
    async with desk_at(site) as desk:
        await desk.create(files=files, fn="m.js")
        report = await desk.ask("test_pipeline", pipeline="orders")
        assert report["passed"] == 1
        assert '{"n": 42}' in json.dumps(report)

        await desk.ask("start_file", file=site.write("theirs"))
        report = await desk.ask("test_pipeline", pipeline="theirs")
        assert [each["name"] for each in report["fixtures"]] == ["near"]

        for args, code in [
            ({}, "bad_request"),
            (
                {"source": source(), "fixtures": [{"name": "x", "data": 1, "meta": {"x": 1}}]},
                "bad_request",
            ),
            ({"source": source()}, "bad_request"),
            ({"source": "a: [", "fixtures": SAMPLE}, "invalid_pipeline"),
        ]:
            assert (await desk.refused(desk.ask("test_pipeline", **args))).code == code
