"""`pipo proposals` against a real `pipo run`, and against the journal that it leaves."""

import pytest

from pipo_runner.control.client import ask
from pipo_runner.home import Home
from tests.support.process import pipo_run

POLICY = {"control": True, "edit": ["*"], "verify": "last 5"}


def define(workspace, at, **keys):
    shape = {"transform": "map", "with": {"data": {"at": at}}}
    return workspace.define(nodes={"shape": shape}, agent=POLICY, **keys)


def test_a_human_reads_and_decides_proposals(workspace, operator):
    def from_agent(at, **keys):
        source = define(workspace, at, **keys).file.read_text()
        args = {"source": source, "base_version": 1, "reason": "\x1b[2J", "by_kind": "agent"}
        return ask(Home.at(str(workspace.home)), "test", "propose", args, environ={}).result["id"]

    with pipo_run(define(workspace, "${data.at}")):
        assert operator.text("proposals", "test").startswith("no proposals")
        operator.push({"at": "junk"}, until="delivered")
        diverged, held = from_agent("${iso(data.at)}"), from_agent(1, retention={"data": "1h"})
        shown = operator.text("proposals", "test", "show", held)
        for words in ("verified (held)", "+++ test proposed", "1 passed", "can delete stored"):
            assert words in shown
        assert "\x1b" not in shown
        assert "test is now v2" in operator.text("proposals", "test", "apply", held)

        define(workspace, "${nope}", concurrency=9)
        refused = operator("proposals", "test", "propose", "test.pipo", "--reason", "r")
        assert refused.code == 1
        for words in ("invalid_pipeline", "bound_change", "test.pipo:1:"):
            assert words in refused.out
        define(workspace, 2)
        mine = operator.json("proposals", "test", "propose", "test.pipo", "--reason", "r", "--hold")
        operator.text("proposals", "test", "reject", mine["proposal"]["id"], "--reason", "unwise")

    assert "at shape: node.failed" in operator.text("proposals", "test", "show", diverged)
    assert "unwise" in operator.text("proposals", "test", "show", mine["proposal"]["id"])
    read = operator.json("proposals", "test", "show", mine["proposal"]["id"])
    assert read["source"] == "journal"
    assert read["proposal"]["source"].rstrip() == workspace.file.read_text()
    assert "v1 to v2" in operator.text("proposals", "test")
    listed = operator.json("proposals", "test", "--state", "rejected", "--limit", 1)
    assert (listed["source"], len(listed["proposals"])) == ("journal", 1)


@pytest.mark.parametrize(
    ("words", "code"),
    [("show", 64), ("reject pr_1", 1), ("apply pr_1 --hold", 64), ("--reason r", 64), ("eat", 1)],
)
def test_options_must_fit_the_action(operator, words, code):
    done = operator("proposals", "test", *words.split())
    assert (done.code, "--help" in done.err) == (code, True)
