import json

import trio
import trio.testing

from pipo_connectors.catalog import CATALOG
from pipo_engine.builder.bounds import Bounds
from pipo_engine.builder.jobs import Job
from pipo_engine.builder.lanes import Lane
from pipo_engine.builder.worker.catalog import describe
from pipo_engine.builder.worker.drafts import revise
from pipo_lang.checking import check
from pipo_lang.errors import PipoError
from tests.support.builder import DRAFT, page_at


async def test_a_draft_is_edited_renamed_and_fixed(site):
    async with page_at(site) as page:
        value = (await page.ask("check", source=DRAFT))["pipeline"]
        value["output"]["from"] = "shap"
        checked = await page.ask("check", pipeline=value, base=DRAFT)
        assert checked["source"] == DRAFT.replace("from: shape", "from: shap")
        assert checked["graph"]["nodes"][-1]["from"] == [{"node": "shap", "branch": None}]
        (wrong,) = (each for each in checked["diagnostics"] if each["code"] == "P010")
        assert (wrong["step"], wrong["path"][:2]) == ("output", ["output", "from"])
        fix = wrong["fixes"][0]["id"]
        assert (await page.ask("check", source=checked["source"], fix=fix))["source"] == DRAFT
        assert await page.refused("check", source=DRAFT, fix=fix) == (409, "conflict")

        renamed = await page.ask("check", source=DRAFT, rename={"from": "shape", "to": "form"})
        assert renamed["source"] == DRAFT.replace("shape", "form")
        taken = await page.refused("check", source=DRAFT, rename={"from": "shape", "to": "input"})
        assert taken == (400, "bad_request")

        source = DRAFT.replace("via: push", "via: push\n  schema: ./schemas/in.json")
        (missing,) = (await page.ask("check", source=source))["diagnostics"]
        fixed = await page.ask("check", source=source, fix=missing["fixes"][0]["id"])
        assert (fixed["ok"], fixed["created"]) == (True, missing["fixes"][0]["creates"])
        assert (site.folder / "shop/schemas/in.json").is_file()

        (site.folder / "shop/f.js").write_text("export const tidy = (data) => data;")
        faulty = await page.ask("check", source=checked["source"] + "fn: ./f.js\n")
        assert (faulty["ok"], faulty["exports"]) == (False, ["tidy"])
        unreadable = await page.ask("check", source="a: [")
        assert (unreadable["pipeline"], unreadable["graph"]) == (None, None)


def test_what_a_browser_does_to_json_is_no_edit(site):
    def written(base, value):
        asked = {"file": "/w/a.pipo", "source": base, "value": value, "rename": None, "fix": None}
        return revise(Bounds("/w", site.at), **asked)["source"]

    ids, rounded = "[1234567890123456789, 1234567890123456790]", [1234567890123456800] * 2
    assert written(f"a: {ids}\n", {"a": [5, *rounded]}) == f"a: [5, {ids[1:]}\n"
    moved = written("a: 9223372036854775807\n", {"b": [9223372036854776000]})
    assert moved == "b: [9223372036854775807]\n"

    base = "nodes:\n  r:\n    route:\n      big: a\n      404: b\n      rest: else\n"
    route = {"200": "c", "404": "b", "big": "a", "rest": "else"}
    expected = base.replace("rest:", '"200": c\n      rest:')
    assert written(base, {"nodes": {"r": {"route": route}}}) == expected


async def test_of_the_checks_that_wait_only_the_newest_is_made(site):
    job = Job("drafts:examine", Bounds("/w", site.at), {"file": "/w/a.pipo", "source": DRAFT})
    ends = {}

    async def ask(number):
        try:
            ends[number] = (await lane.ask(job, draft="a"))["ok"]
        except PipoError as error:
            ends[number] = error.code

    async with trio.open_nursery() as outer:
        lane = Lane(outer)
        async with trio.open_nursery() as asking:
            for number in range(4):
                asking.start_soon(ask, number)
                await trio.testing.wait_all_tasks_blocked()
        outer.cancel_scope.cancel()
    assert ends == {0: True, 1: "superseded", 2: "superseded", 3: True}


def test_every_starter_passes_the_check(site):
    catalog, plain = describe(Bounds("/w", site.at)), {"from": "input", "to": "stdout"}
    verbs = {"inputs": "via", "taps": "tap", "transforms": "transform", "agents": "agent"}
    for group, verb in (verbs | {"outputs": "to"}).items():
        assert list(catalog[group]) == list(getattr(CATALOG, group))
        for name, connector in catalog[group].items():
            block = {verb: name, "with": connector["starter"]}
            keys = {
                "inputs": {"input": block},
                "outputs": {"output": plain | block},
            }.get(
                group, {"nodes": {"a": {"from": "input"} | block}, "output": plain | {"from": "a"}}
            )
            draft = {"pipo": 1, "name": "a", "input": {"via": "push"}, "output": plain} | keys
            checked = check(json.dumps(draft).replace("<id>", "a"), CATALOG, lambda name: b"{}")
            assert checked.ok, (name, checked.diagnostics)


def test_forms_say_what_each_text_holds(site):
    def marks(form, key):
        return {k[2:]: v for k, v in form["properties"][key].items() if k.startswith("x-")}

    catalog = describe(Bounds("/w", site.at))
    forms = catalog["forms"]
    assert marks(forms["nodes"]["filter"], "filter") == {"holds": "expression"}
    assert marks(forms["error_policy"], "message") == {"template": True}
    assert marks(forms["error_policy"], "delay")["holds"] == "duration"
    assert marks(catalog["outputs"]["file"]["with"], "path") == {"holds": "path", "template": True}
    assert marks(catalog["agents"]["pi"]["with"], "schema") == {"holds": "schema"}
    assert marks(catalog["inputs"]["telegram"]["with"], "token")["holds"] == "secret"
    assert marks(catalog["inputs"]["poll"]["with"], "key")["holds"] == "expression"
    assert catalog["checks"]["record_exists"]["outputs"] == ["sqlite", "postgres"]


async def test_agents_are_ready_as_a_start_would_find_them(site, tmp_path):
    def stand_in(name, answer):
        script = f'#!/bin/sh\nif [ "$1" = --version ]; then echo 1.2; else {answer}; fi\n'
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)

    (programs := tmp_path / "bin").mkdir()
    stand_in("codex", "exit 1")
    stand_in("opencode", "echo acme/small")
    stand_in("pi", "echo provider model context; echo acme large 1M")
    keys = {"ANTHROPIC_API_KEY": "a-key-of-no-account", "OPENAI_API_KEY": ""}
    async with page_at(site, PATH=str(programs), **keys) as page:
        agents = (await page.ask("?agents"))["agents"]
        assert [name for name in agents if agents[name]["ready"]] == [
            "claude_api",
            "pi",
            "opencode",
        ]
        assert agents["pi"]["models"] + agents["opencode"]["models"] == ["acme/large", "acme/small"]
        assert agents["pi"]["version"] == "1.2"
        assert "npm install" in agents["claude_code"]["hint"]
        assert agents["codex"]["reason"] == "codex is not logged in"
        stand_in("codex", "exit 0")
        assert (await page.ask("?agents"))["agents"] == agents
        codex = (await page.ask("?agents", refresh=1))["agents"]["codex"]
        assert (codex["ready"], codex["models"]) == (True, [])

        models = [
            {"slug": "second", "visibility": "list", "priority": 7},
            {"slug": "hidden", "visibility": "hide", "priority": 0},
            {"slug": "first", "visibility": "list", "priority": 1},
        ]
        stand_in("codex", f"[ $1 = login ] || echo '{json.dumps({'models': models})}'")
        codex = (await page.ask("?agents", refresh=1))["agents"]["codex"]
        assert codex["models"] == ["first", "second"]
