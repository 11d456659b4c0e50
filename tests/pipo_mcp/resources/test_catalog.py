import json
import os
import re
import signal
from pathlib import Path

import jsonschema
import pytest
import trio

from pipo_lang.errors import PipoError
from pipo_mcp.access.agents import Agent
from pipo_mcp.reach import Reach
from pipo_mcp.resources import catalog

ROOT = Path(__file__).parents[3]


def reach_of(engine, pipelines=None):
    return Reach(engine, Agent(name="reader", scope="read", pipelines=pipelines))


async def refusal(reach, uri):
    with pytest.raises(PipoError) as raised:
        await catalog.read(reach, uri)
    return raised.value.code


async def test_the_manual_and_the_schemas_are_all_there_and_nothing_else_is(site):
    async with site.engine() as (engine, _):
        reach = reach_of(engine)
        texts = {}
        for resource in await catalog.listed(reach):
            content = await catalog.read(reach, resource.uri)
            assert content.mime_type == resource.mime_type
            assert resource.description
            texts[resource.uri.removeprefix("pipo://")] = content.text
            if content.mime_type == "application/schema+json":
                jsonschema.Draft202012Validator.check_schema(json.loads(content.text))
        for uri in [
            "pipo://docs/guide/../README.md",
            "pipo://docs/guide/%2e%2e/CHANGELOG.md",
            "pipo://docs/guide/generate_reference.py",
            f"pipo://docs/guide/{ROOT}/CHANGELOG.md",
            "pipo://docs/guide/",
            "pipo://connectors/input/sqlite",
            "pipo://pipelines/../source",
            "pipo://pipelines/nobody/source",
            "pipo://pipelines/nobody/versions/" + "9" * 5000,
            (ROOT / "README.md").as_uri(),
            "",
        ]:
            assert await refusal(reach, uri) == "not_found"
    for page in (ROOT / "docs").rglob("*.md"):
        assert texts[f"docs/guide/{page.relative_to(ROOT / 'docs')}"] == page.read_text()
    assert texts["docs/spec.md"] == (ROOT / "README.md").read_text()
    assert "`to: sqlite`" in texts["docs/reference/connectors.md"]
    assert "table" in json.loads(texts["connectors/output/sqlite"])["properties"]
    kinds = {name.split("/")[1] for name in texts if name.startswith("connectors/")}
    assert kinds == {"input", "tap", "transform", "agent", "output", "check"}
    skill = (ROOT / "plugins/pipo/skills/pipo/SKILL.md").read_text()
    assert set(re.findall(r"`pipo://([^<`]+)`", skill)) <= texts.keys()


async def test_a_pipelines_texts_follow_the_token_and_the_policy(site):
    push = {"via": "push"}
    closed = site.write("closed", input=push)
    first = site.define(input=push, agent={"control": True}).file.read_text()
    async with site.engine() as (engine, _):
        for file in (closed, str(site.file)):
            await engine.perform("start_file", {"file": file})
        second = f"# the second\n{first}\n"
        await engine.supervisor.ask("test", "apply", {"source": second})
        reach, at = reach_of(engine), "pipo://pipelines"

        listed = [each.uri for each in await catalog.listed(reach) if each.uri.startswith(at)]
        assert listed == [f"{at}/test/source", f"{at}/test/versions"]
        assert (await catalog.read(reach, f"{at}/test/source")).text == second
        assert (await catalog.read(reach, f"{at}/test/versions/1")).text.strip() == first
        versions = json.loads((await catalog.read(reach, f"{at}/test/versions")).text)
        assert [each["version"] for each in versions["versions"]] == [2, 1]
        assert await refusal(reach, f"{at}/test/versions/3") == "not_found"
        assert await refusal(reach, f"{at}/closed/source") == "forbidden"
        assert await refusal(reach_of(engine, frozenset(["x"])), f"{at}/test/source") == "not_found"


async def test_a_listing_does_not_wait_for_a_runner_that_is_stuck(site, monkeypatch):
    monkeypatch.setattr("pipo_engine.views.runners.PATIENCE_S", 0.5)
    usual = {"input": {"via": "push"}, "agent": {"control": True}}
    async with site.engine() as (engine, _):
        await engine.perform("start_file", {"file": site.write("seen", **usual)})
        await catalog.listed(reach_of(engine))
        await engine.perform("start_file", {"file": site.write("unseen", **usual)})
        pids = [site.pid_of(name) for name in ("seen", "unseen")]
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        try:
            with trio.fail_after(5):
                uris = [each.uri for each in await catalog.listed(reach_of(engine))]
        finally:
            for pid in pids:
                os.kill(pid, signal.SIGCONT)
    assert {uri.split("/")[3] for uri in uris if uri.startswith("pipo://pipelines/")} == {"seen"}
