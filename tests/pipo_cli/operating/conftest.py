import json
import sys
from typing import NamedTuple

import pytest

from pipo_cli.main import main
from tests.support.process import wait_for


class Done(NamedTuple):
    code: int
    out: str
    err: str


class Operator:
    """Types commands in this process, which spares a start of Python for each."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch = monkeypatch
        self._capsys = capsys

    def __call__(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["pipo", *map(str, arguments)])
        return Done(main(), *self._capsys.readouterr())

    def text(self, *arguments):
        done = self(*arguments)
        assert done.code == 0, done
        return done.out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def push(self, data, *, until):
        pushed = self.json("push", "test", "--data", json.dumps(data))["result"]["packet_id"]
        self.wait(pushed, until)
        return pushed

    def wait(self, packet_id, state):
        wait_for(lambda: self.json("inspect", "test", packet_id)["packet"]["state"] == state)

    def status(self):
        return self.json("status", "test")["pipelines"][0]


@pytest.fixture
def operator(workspace, monkeypatch, capsys):
    monkeypatch.setenv("PIPO_HOME", str(workspace.home))
    monkeypatch.chdir(workspace.folder)
    return Operator(monkeypatch, capsys)
