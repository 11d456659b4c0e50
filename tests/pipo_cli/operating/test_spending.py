import io

from tests.support.agents import define
from tests.support.process import pipo_run, wait_for
from tests.support.workspace import http

CLAUDE = """#!/bin/sh
[ "$1" = -p ] || exec echo '{"loggedIn": true}'
echo '{"type": "result", "structured_output": {"label": "spam"}, "total_cost_usd": 1.25}'
"""


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_status_shows_the_spend_and_a_resume_over_the_cap_asks(workspace, operator, monkeypatch):
    workspace.home.mkdir()
    (workspace.home / "claude").write_text(CLAUDE)
    (workspace.home / "claude").chmod(0o755)
    config = workspace.home / "config.yaml"
    config.write_text(
        "agents: {claude_code: {command: ./claude}}\nengine: {agent_budget: {per_day: 2}}"
    )
    node = {"agent": "claude_code", "with": {"prompt": "Label it", "schema": "answer.json"}}
    define(workspace, node, input=http(), concurrency=1, agent_budget={"per_day": 1})

    def pauses_with(spent):
        status = operator.status()
        return status["budget_resumes_at"] and status["stats"]["agent_spend_today"] == spent

    with pipo_run(workspace) as runner:
        for number in range(3):
            runner.post(number)
        wait_for(lambda: pauses_with(1.25))
        refused = operator("resume", "test")
        assert (refused.code, "--yes" in refused.err, "$1.25 of $1.00" in refused.err) == (
            64,
            True,
            True,
        )
        monkeypatch.setattr("sys.stdin", Keyboard("n\ny\n"))
        assert operator("resume", "test").code == 1
        assert operator("resume", "test").code == 0
        wait_for(lambda: pauses_with(2.5))  # now by the home's cap
        running = operator.text("status", "test")
        assert runner.end() == 0
    for shown in running, operator.text("status", "test"):
        assert "agent spend today: $2.50" in shown
        assert "$2.50 of $2.00 (test $2.50)" in shown
        assert "paused: budget, until" in shown

    with pipo_run(workspace):
        operator.text("resume", "test", "--yes")
        wait_for(lambda: workspace.states() == ["delivered"] * 3)
    config.write_text("engine: [")
    assert operator.json("status")["agent_budget"]["pipelines"] == {"test": 3.75}
    assert "config.yaml" in operator("status").err
