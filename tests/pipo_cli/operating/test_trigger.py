from tests.support.arrivals import RECORDING, arrivals
from tests.support.process import pipo_run, wait_for
from tests.support.workspace import http


def test_trigger_fires_the_one_timed_input(workspace, operator):
    nightly = {"via": "schedule", "with": {"every": "1d", "payload": "report"}}
    workspace.define(inputs={"web": http(), "nightly": nightly}, output=RECORDING)
    with pipo_run(workspace):
        assert "triggered nightly" in operator.text("trigger", "test")
        assert wait_for(lambda: arrivals(workspace)) == ["report"]
        refused = operator("trigger", "test", "--input", "web")
        assert refused.code == 1
        assert "keeps no timetable" in refused.err
