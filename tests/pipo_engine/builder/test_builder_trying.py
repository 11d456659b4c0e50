import json

import pytest

from pipo_lang.schemas import compile_schema
from pipo_lang.values import UNDEFINED
from pipo_runner.dry_run.examples import example_of
from tests.support.authoring import Desk
from tests.support.builder import page_at

ANSWER = {"type": "object", "properties": {"mood": {"enum": ["glad", "sad"]}}}
NODES = {
    "twice": {"from": "input", "transform": "map", "with": {"data": {"n": "${data.n * 2}"}}},
    "sort": {"from": "twice", "route": {"big": "data.n > 10", "small": "else"}},
    "more": {"from": "sort.big", "transform": "fn.more"},
    "ask": {"from": "more", "agent": "pi", "with": {"prompt": "?", "schema": "a.json"}},
    "note": {"from": "more", "tap": "log"},
    "get": {"from": "sort.small", "transform": "http", "with": {"url": "https://a.invalid"}},
}


def draft(site, nodes=NODES, **keys):
    (site.folder / "a.json").write_text(json.dumps(ANSWER))
    (site.folder / "f.js").write_text("export const more = (data) => ({ n: data.n + 1 });")
    output = {"from": ["ask", "note", "get"], "to": "stdout"}
    value = {"pipo": 1, "name": "a", "fn": "f.js", "input": {"via": "push"}, "nodes": nodes}
    return {"file": site.folder / "a.pipo", "source": json.dumps(value | {"output": output} | keys)}


async def test_a_dry_run_tells_each_step_and_makes_up_an_agents_answer(site):
    async with page_at(site) as page:
        fixtures = [{"data": {"n": 6}}, {"name": "small", "data": {"n": 1}}]
        report = await page.ask("test", **draft(site), fixtures=fixtures)
        big, small = report["fixtures"]
        trails = [[(s["step"], s["branch"], s["data"]) for s in u["steps"]] for u in big["units"]]
        assert trails == [
            [
                *(("input", None, {"n": 6}), ("twice", None, {"n": 12})),
                *(("sort", "big", {"n": 12}), ("more", None, {"n": 13})),
            ],
            [("ask", None, {"mood": "glad"}), ("output", None, {"mood": "glad"})],
            [("note", None, {"n": 13}), ("output", None, {"n": 13})],
        ]
        last = small["units"][0]["steps"][-1]
        assert (last["step"], last["outcome"]) == ("get", "failed")
        assert report["counts"] == {"delivered": 1, "failed": 1}
        assert (report["needs_stubs"], list(report["generated_stubs"])) == (["get"], ["ask"])

        broken = await page.send("test", **draft(site, fn="none.js"), fixtures=fixtures)
        assert (broken.status_code, broken.json()["diagnostics"][0]["code"]) == (422, "P014")
        bad = [{"data": 1, "meta": {"odd": 1}}]
        assert await page.refused("test", **draft(site), fixtures=bad) == (400, "bad_request")
        failing = draft(site)
        (site.folder / "f.js").write_text("export const more = () => 1; throw new Error('no');")
        assert (await page.refused("test", **failing, fixtures=fixtures))[0] == 422
        blocks = (await page.ask("samples", **failing, fixture=fixtures[0]))["blocks"]
        assert [blocks["more"][end]["known"] for end in ("reaches", "leaves")] == [True, False]


async def test_samples_go_down_every_branch_of_an_unfinished_draft(site):
    async def reaching(**args):
        blocks = (await page.ask("samples", **args))["blocks"]
        return {id: each["reaches"]["data"] for id, each in blocks.items()}, blocks

    unfinished = NODES | {
        "half": {"from": "twice", "transform": "map", "with": {"data": "${data.}"}},
        "after": {"from": "half", "transform": "map", "with": {"data": {"a": "${data.a}"}}},
        "round": {"from": "round", "filter": 7},
        "bare": None,
    }
    async with page_at(site) as page:
        given = {"fixture": {"data": {"n": 1}}}
        data, blocks = await reaching(**draft(site, unfinished, output={"from": "ask"}), **given)
        assert [data[id] for id in ("sort", "ask", "output")] == [
            {"n": 2},
            {"n": 3},
            {"mood": "glad"},
        ]
        assert "stub" in blocks["get"]["leaves"]["reason"]
        assert blocks["after"]["reaches"]["reason"].startswith("'half': ")
        assert blocks["after"]["leaves"]["data"] == {"a": None}
        assert not blocks["round"]["reaches"]["known"]

        data, _ = await reaching(**draft(site, {}, input={"via": "http", "schema": "a.json"}))
        assert data["input"] == {"mood": "glad"}
        data, _ = await reaching(**draft(site, {}, input={"via": "tail"}))
        assert "line" in data["input"]
        (site.folder / "fixtures").mkdir()
        (site.folder / "fixtures/one.json").write_text('{"data": {"n": 4}, "stubs": {"get": [7]}}')
        data, blocks = await reaching(**draft(site))
        assert (data["sort"], blocks["get"]["leaves"]["data"]) == ({"n": 8}, 7)


async def test_an_agents_python_runs_only_in_a_test_and_only_once_approved(site):
    ran = site.folder / "ran"
    module = f"open({str(ran)!r}, 'w').close()\n\ndef f(data, meta):\n    return 5\n"
    async with page_at(site) as page:
        desk = Desk(page.engine, page.client)
        await desk.create(files={"m.py": module}, fn="m.py")
        opened = await page.ask("?open", pipeline="orders")
        own = {"file": opened["file"], "source": opened["source"]}
        beside = {"file": site.file, "source": own["source"].replace("m.py", "orders/m.py")}
        await page.ask("save", **own, expect=opened["hash"])
        assert (opened["approval"]["state"], await desk.state()) == ("pending", "pending")
        for each in own, beside:
            report = await page.ask("test", **each, fixtures=[{"data": 1}])
            assert (report["python_withheld"], report["needs_stubs"]) == (True, ["step"])

        await desk.approve()
        await page.ask("samples", **own, fixture={"data": 1})
        assert not ran.exists()
        report = await page.ask("test", **own, fixtures=[{"data": 1}])
        assert (report["fixtures"][0]["units"][0]["data"], ran.exists()) == (5, True)

        (site.folder / "orders/m.py").write_text(module.replace("5", "6"))
        (site.folder / "own.py").write_text("from orders.m import f\n")
        importing = {"file": site.file, "source": own["source"].replace("m.py", "own.py")}
        for each in own, beside, importing:
            assert (await page.ask("test", **each, fixtures=[{"data": 1}]))["python_withheld"]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 7},
        {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
        {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"minLength": 9}},
        {"properties": {"next": {"$ref": "#"}, "code": {"pattern": "^[0-9]$"}}, "required": ["a"]},
        {
            "allOf": [{"required": ["a"]}, {"$ref": "#/$defs/b"}],
            "$defs": {"b": {"required": ["b"]}},
        },
    ],
)
def test_an_example_fits_its_schema(schema):
    assert (example := example_of(schema)) is not UNDEFINED
    assert compile_schema(schema)(example) is None


def test_a_schema_that_never_ends_has_no_example():
    endless = {"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]}
    assert example_of(endless) is UNDEFINED
