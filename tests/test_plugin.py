"""The Claude Code plugin: its manifests agree, and what its skill teaches works."""

import json
import re
from pathlib import Path

from pipo_cli.engine.starting import USUAL_PORT
from pipo_mcp.tools.table import TOOLS
from tests.support.process import pipo

ROOT = Path(__file__).parents[1]
PLUGIN = ROOT / "plugins" / "pipo"
SKILL = (PLUGIN / "skills" / "pipo" / "SKILL.md").read_text()


def block(language):
    return re.search(rf"```{language}\n(.*?)```", SKILL, re.DOTALL)[1]


def test_the_marketplace_leads_to_the_plugin_and_the_plugin_to_the_engine():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    manifest = json.loads((ROOT / listed["source"] / ".claude-plugin/plugin.json").read_text())
    assert manifest["name"] == listed["name"]
    server = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]["pipo"]
    assert f"http://127.0.0.1:{USUAL_PORT}/mcp" in server["url"]


def test_the_skill_and_the_manual_name_the_real_tools():
    named = set(re.findall(r"`([a-z]+_[a-z]+)`", SKILL)) - {"base_version"}
    assert named <= TOOLS.keys()
    manual = (ROOT / "docs" / "mcp.md").read_text()
    assert [name for name in TOOLS if f"`{name}`" not in manual] == []


async def test_the_skills_example_is_checked_tested_and_run(workspace):
    workspace.file.write_text(block("yaml"))
    fixtures = json.loads(block("json"))
    (workspace.folder / "fixtures").mkdir()
    for each in fixtures:
        (workspace.folder / "fixtures" / f"{each['name']}.json").write_text(
            json.dumps(each["data"])
        )
    home = {"PIPO_HOME": str(workspace.home)}

    checked = pipo("check", workspace.file, **home)
    assert (checked.returncode, "warning P" in checked.stdout) == (0, False), checked.stdout
    tested = pipo("test", workspace.file, **home).stdout
    assert re.search(r"ada +delivered.*no-email +rejected", tested, re.DOTALL), tested
    async with workspace.running() as live:
        await live.push(fixtures[0]["data"])
    (row,) = workspace.query("select email, plan from signups", db="signups.db")
    assert row == {"email": "ada@example.com", "plan": "free"}
