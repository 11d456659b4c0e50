import trio

from tests.support.virtual import PUSH, running

BACKLOG = 2500
NODES = {"keep": {"filter": "true"}}  # so that the journal shows which were taken up


async def test_senders_get_a_little_less_than_a_backlog_does(workspace, autojump_clock):
    async def send(live):
        for _ in range(25):
            await live.push({})

    async with running(workspace.define(input=PUSH, nodes=NODES)) as live:
        await live.do("pause")
        await live.offer([{}] * BACKLOG)
        await live.do("resume")
        async with trio.open_nursery() as senders:
            for _ in range(55):
                senders.start_soon(send, live)
        states = workspace.states()
        sent, taken_up = len(states) - BACKLOG, BACKLOG - states.count("accepted")
        assert sent < taken_up < BACKLOG
    assert workspace.states() == ["delivered"] * (BACKLOG + sent)
