import pytest

from pipo_connectors.emit import EMIT, EmitSettings
from pipo_connectors.event_types import OWN_PREFIXES
from pipo_runner.journal.vocabulary import is_own_event
from tests.support.arrivals import RECORDING, arrivals
from tests.support.virtual import PUSH, running


async def emitted(workspace, data):
    tap = {"tap": "emit", "with": {"event": "${data.type}", "detail": "${data.detail}"}}
    tap["on_error"] = {"retry": 3}
    workspace.define(input=PUSH, nodes={"tell": tap}, output=RECORDING)
    async with running(workspace) as live:
        await live.push(data)
    return workspace.events(workspace.units()[0]["number"])


@pytest.mark.parametrize("more", [{}, {"detail": {"n": 1}}])
async def test_it_adds_an_event_and_leaves_the_data(workspace, autojump_clock, more):
    data = {"type": "order.flagged", **more}
    assert ("order.flagged", "tell", more.get("detail")) in await emitted(workspace, data)
    assert arrivals(workspace) == [data]


@pytest.mark.parametrize("type", ["", None, "log", "packet.delivered", "a\nb", "x" * 201])
async def test_a_packet_cannot_choose_a_bad_type(workspace, autojump_clock, type):
    events = await emitted(workspace, {"type": type})
    assert [event[0] for event in events] == ["packet.accepted", "packet.dead_lettered"]


@pytest.mark.parametrize(
    ("event", "is_wrong"),
    [("", True), ("log", True), ("step.${data}", True), ("log${data}", False), ("${data}", False)],
)
def test_a_type_that_is_sure_to_be_bad_is_a_check_error(event, is_wrong):
    assert bool(list(EMIT.problems(EmitSettings(event=event)))) == is_wrong


def test_the_journal_reserves_the_same_types():
    assert all(map(is_own_event, OWN_PREFIXES))
