"""The home's files, as `pipo run` takes them."""

import subprocess
import sys

import pytest

from tests.support.process import pipo, pipo_run
from tests.support.workspace import to_file


@pytest.fixture
def home(workspace):
    workspace.home.mkdir()
    return workspace.home


def test_a_config_with_problems_refuses_the_start(workspace, home):
    (home / "config.yaml").write_text("engine:\n  listen: many\n  idel: 5m\n")
    refused = pipo("run", workspace.define().file, "--home", home)
    assert refused.returncode == 1
    assert "config.yaml:2:11: " in refused.stderr
    assert "config.yaml:3:3: " in refused.stderr


@pytest.mark.parametrize("command", ["run", "status"])
def test_each_problem_and_each_hint_has_its_own_line(workspace, home, command):
    (file := home / "config.yaml").write_text("engine: [1]\nagnets: {}\n")
    arguments = [workspace.define().file] if command == "run" else []
    assert pipo(command, *arguments, "--home", home).stderr.splitlines()[1:5] == [
        f"  {file}:1:9: engine must be a mapping, not a list",
        "    write a mapping (the engine, and what its pipelines share)",
        f"  {file}:2:1: unknown key 'agnets' in the file",
        "    did you mean 'agents'?",
    ]


def test_damaged_bots_refuse_a_pipeline_that_uses_one(workspace, home):
    (home / "bots.json").write_text("{\n  oops")
    refused = pipo("run", workspace.define(input={"via": "telegram"}).file, "--home", home)
    assert (refused.returncode, "bots.json:2:3: " in refused.stderr) == (1, True)


def test_any_other_runs_and_its_programs_get_none_of_the_homes_secrets(workspace, home):
    (home / "bots.json").write_text('{"telegram": {"bots": {"a": {"token": "env:OF_BOT"}')
    (home / "config.yaml").write_text("agents: {openai_api: {api_key: 'env:OF_AGENT'}}")
    script = "echo [$OF_BOT$OF_AGENT$OF_NOBODY]"
    nodes = {"look": {"transform": "exec", "with": {"command": "sh", "args": ["-c", script]}}}
    workspace.define(nodes=nodes, output=to_file())
    with pipo_run(workspace, OF_BOT="bot", OF_AGENT="agent", OF_NOBODY="plain") as runner:
        runner.post({})
        assert runner.end() == 0
    assert "[plain]" in workspace.text()


def test_a_runner_gets_both_files_without_loading_a_parser(workspace, home):
    (home / "config.yaml").write_text("engine: {mail: {host: mail.test, from: a@x.test}}")
    (home / "bots.json").write_text('{"telegram": {"bots": {"a": {"token": "1:a", "allow": [5]}}}}')
    program = f"""
import sys
import pipo_runner.live.foreground, pipo_runner.live.granting.bots, pipo_runner.live.granting.mail
from pipo_runner.compiler.child import Home, prepare_start_in_child
start = prepare_start_in_child({str(workspace.define().file)!r}, home=Home({str(home)!r}))
print(start.config.engine.mail.from_, start.bots.telegram.bots["a"].allow)
print(sorted({{"strictyaml", "jsonschema", "lark"}} & sys.modules.keys()))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60)
    assert printed == "a@x.test [5]\n[]\n"
