"""A destination that is down, and packets that look as if it were."""

import pytest
import trio

from pipo_connectors.file.output import FileOutput
from tests.pipo_runner.errors.scenes import ASK, REFUSED, TAP, TIMED_OUT, answering, run_for, stats
from tests.support.virtual import PUSH, Endpoint, running, to_http
from tests.support.workspace import to_file


async def load(live, *, seconds, each_second=10):
    """A steady stream, in which each packet says when it was sent."""
    for _ in range(seconds * 2):
        await live.offer([{"sent": trio.current_time()}] * (each_second // 2))
        await trio.sleep(0.5)


def longest_delay(endpoint):
    return max(seen.at - seen.data["sent"] for seen in endpoint.seen if "sent" in seen.data)


async def burst(workspace, endpoint, packets=40):
    """Gives the status half a second after that many packets came at once."""
    async with running(workspace, endpoint) as live:
        await live.offer(range(packets))
        await trio.sleep(0.5)
        return await live.do("status")


@pytest.mark.parametrize("keys", [{}, {"order_by": "meta.packet_id"}], ids=["", "lanes"])
async def test_a_minute_of_outage_costs_under_a_hundred_packets(workspace, autojump_clock, keys):
    endpoint = Endpoint(lambda seen: REFUSED if 2 <= seen.at < 62 else 200, takes=0.02)
    workspace.define(input=PUSH, output=to_http(), **keys)
    async with running(workspace, endpoint) as live:
        await load(live, seconds=70, each_second=20)
        counts, status = await stats(live), await live.do("status")
    assert 20 <= counts["dead_lettered"] <= 100
    assert (counts["delivered"], status["outages"]) == (1400 - counts["dead_lettered"], [])


async def test_packets_that_were_held_back_have_all_their_attempts(workspace, autojump_clock):
    def answer(seen):
        is_first = [each.data for each in endpoint.seen].count(seen.data) == 1
        return 503 if seen.at < 10 else 400 if is_first else 200

    endpoint = Endpoint(answer)
    workspace.define(input=PUSH, output=to_http(on_error={"retry": 1}))
    async with running(workspace, endpoint) as live:
        await live.offer(range(100))
        await trio.sleep(20)
    held = set(range(100)) - {seen.data for seen in endpoint.seen if seen.at < 10}
    assert len(held) > 60
    assert {endpoint.data.count(data) for data in held} == {2}
    assert workspace.states().count("delivered") >= len(held)


@pytest.mark.parametrize("answer", [REFUSED, TIMED_OUT, 429, 500, 503], ids=str)
async def test_twenty_failures_close_the_guard_and_then_one_a_second_tries(
    workspace, autojump_clock, answer
):
    workspace.define(input=PUSH, concurrency=1, output=to_http())
    async with running(workspace, endpoint := answering(answer)) as live:
        await live.offer(range(40))
        await trio.sleep(5.5)
        (outage,) = (await live.do("status"))["outages"]
    assert [round(seen.at) for seen in endpoint.seen] == [0] * 20 + [0, 1, 2, 3, 4, 5]
    assert outage["step"] == "output"


@pytest.mark.parametrize("node", [TAP, ASK], ids=["tap", "transform"])
async def test_a_node_is_guarded_too(workspace, autojump_clock, node):
    workspace.define(input=PUSH, nodes={"call": node}, output=to_file())
    status = await burst(workspace, answering(503))
    (outage,) = status["outages"]
    assert (outage["step"], outage["held"]) == ("call", 40 - status["stats"]["dead_lettered"])
    assert 20 <= status["stats"]["dead_lettered"] <= 24  # three more under way, and one probe


@pytest.mark.parametrize("answer", [400, 401, 404, 422], ids=str)
async def test_other_errors_never_count(workspace, autojump_clock, answer):
    workspace.define(input=PUSH, output=to_http())
    status = await burst(workspace, answering(answer))
    assert (status["outages"], status["stats"]["dead_lettered"]) == ([], 40)


async def test_other_errors_do_not_end_the_row_either(workspace, autojump_clock):
    workspace.define(input=PUSH, concurrency=1, output=to_http())
    status = await burst(workspace, answering(*[503] * 19, 400, 503))
    assert (len(status["outages"]), status["stats"]["dead_lettered"]) == (1, 21 + 1)  # one probe


async def test_a_success_starts_the_count_again(workspace, autojump_clock):
    workspace.define(input=PUSH, concurrency=1, output=to_http())
    status = await burst(workspace, answering(*([503] * 19 + [200]) * 2))
    assert (status["outages"], status["stats"]["dead_lettered"]) == ([], 38)


async def test_one_packet_counts_once_however_often_it_fails(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http(on_error={"retry": "forever", "delay": "50ms"}))
    async with running(workspace, endpoint := answering(503)) as live:
        await live.offer(range(19))
        await trio.sleep(0.2)
        assert (len(endpoint.seen) > 40, (await live.do("status"))["outages"]) == (True, [])
        live.runner.stop()


@pytest.mark.parametrize(
    "on_error",
    [
        {"then": "continue"},
        {"rules": [{"retry": 1, "then": "continue"}]},
        {"rules": [{"when": "error.status >= 500", "then": "continue"}]},
    ],
    ids=["plain", "rule", "rule with a condition"],
)
async def test_a_step_that_ends_in_continue_is_not_guarded(workspace, autojump_clock, on_error):
    workspace.define(input=PUSH, nodes={"tell": TAP | {"on_error": on_error}}, output=to_file())
    status = await burst(workspace, answering(503))
    assert (status["outages"], status["stats"]["delivered"]) == ([], 40)


async def test_a_restart_keeps_the_packets_that_were_held_back(workspace, autojump_clock):
    workspace.define(input=PUSH, output=to_http())
    dead = (await burst(workspace, answering(503)))["stats"]["dead_lettered"]
    await run_for(1, workspace, Endpoint())
    assert workspace.states().count("delivered") == 40 - dead > 15


@pytest.mark.parametrize("head_start", [0, 0.1, 5.1])
@pytest.mark.parametrize(("status", "tolerated"), [(400, 0.1), (500, 3)])
async def test_poison_packets_do_not_hold_up_the_others(
    workspace, autojump_clock, status, tolerated, head_start
):
    endpoint = Endpoint(lambda seen: 200 if "sent" in seen.data else status, takes=0.001)
    workspace.define(input=PUSH, output=to_http(on_error={"retry": "forever"}))
    async with running(workspace, endpoint) as live:
        await live.offer([{"poison": n} for n in range(100)])
        await trio.sleep(head_start)
        await load(live, seconds=12)
        await trio.sleep(tolerated)
        counts = await stats(live)
        live.runner.stop()
    assert (counts["delivered"], counts["pending"]) == (120, 100)
    assert longest_delay(endpoint) <= tolerated


async def test_a_blocked_lane_of_thousands_does_not_hold_up_the_others(workspace, autojump_clock):
    endpoint = Endpoint(lambda seen: 200 if "sent" in seen.data else 500)
    workspace.define(input=PUSH, order_by="data.sent", output=to_http(on_error={"then": "block"}))
    for _ in range(2):  # the second start finds the lane at the head of its backlog
        async with running(workspace, endpoint) as live:
            if not endpoint.seen:
                await live.offer([{"padding": "x" * 2000}] * 5000)
            await load(live, seconds=2)
            counts = await stats(live)
    assert [counts[name] for name in ("delivered", "blocked", "pending")] == [40, 1, 5000]
    assert longest_delay(endpoint) <= 0.1


async def test_a_backlog_is_not_sent_again_for_each_packet_that_its_file_fails(
    workspace, monkeypatch, autojump_clock
):
    sizes, real = [], FileOutput.write

    def write(output, writes, announce):
        sizes.append(len(writes))
        return real(output, writes, announce)

    monkeypatch.setattr(FileOutput, "write", write)
    (workspace.folder / "out/a").mkdir(parents=True)
    async with running(workspace.define(input=PUSH, output=to_file("out/${data}"))) as live:
        await live.offer(["a"] * 60)
        await trio.sleep(5)
    assert workspace.states() == ["dead_lettered"] * 60
    assert sum(sizes) < 2 * 60
