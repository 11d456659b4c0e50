"""Ordered rules: which one decides, what it sees, and what a step inherits."""

import httpx
import pytest
import trio

from tests.pipo_runner.errors.scenes import (
    ASK,
    REFUSED,
    TIMED_OUT,
    about,
    answering,
    asking_to_wait,
    error_of,
    run_for,
    waits,
    write_one,
)
from tests.support.virtual import PUSH, URL, Endpoint, running, to_http
from tests.support.workspace import to_file, to_sqlite

NOT_JSON = httpx.Response(200, content=b"{", headers={"content-type": "application/json"})


def labelled(label, when=None, **rule):
    """A rule that leaves its label as the packet's error."""
    return {"then": "dead_letter", "message": label, **({"when": when} if when else {}), **rule}


@pytest.mark.parametrize(
    ("answer", "calls", "label"),
    [(404, 1, "missing"), (400, 1, "theirs"), (TIMED_OUT, 5, "last"), (500, 2, "last")],
    ids=str,
)
async def test_the_first_rule_to_decide_wins(workspace, autojump_clock, answer, calls, label):
    rules = [
        {"when": "error.type == 'timeout'", "retry": 4},
        labelled("missing", "error.status == 404"),
        labelled("theirs", "error.status in [400, 404]"),
    ]
    endpoint = await write_one(workspace, {"rules": rules, "retry": 1, "message": "last"}, answer)
    assert (len(endpoint.seen), error_of(workspace)["message"]) == (calls, label)


async def test_a_rule_with_a_then_applies_it_once_its_retries_are_used_up(
    workspace, autojump_clock
):
    rules = [{"when": "error.status == 500", "retry": 2, "then": "block"}]
    endpoint = await write_one(workspace, {"rules": rules, "retry": 9}, 500)
    assert (len(endpoint.seen), workspace.states()) == (3, ["blocked"])


async def test_a_status_can_be_spared_the_plain_retries(workspace, autojump_clock):
    endpoint = Endpoint(lambda seen: seen.data)
    policy = {"rules": [labelled("bad", "error.status == 400")], "retry": 3}
    workspace.define(input=PUSH, output=to_http(on_error=policy))
    await run_for(5, workspace, endpoint, 400, 404, 503)
    assert [endpoint.data.count(status) for status in (400, 404, 503)] == [1, 4, 4]


async def test_two_limits_do_not_add_up_and_the_backoff_shares_their_count(
    workspace, autojump_clock
):
    rules = [{"retry": 2, "delay": "1s"}, {"retry": 4, "delay": "10ms", "multiplier": 10}]
    endpoint = await write_one(workspace, {"rules": rules}, 500)
    assert waits(endpoint) == about([1, 2, 1, 10])


async def test_every_failure_is_offered_from_the_first_rule_under_one_count(
    workspace, autojump_clock
):
    rules = [
        {"when": "error.status == 429", "retry": "forever"},
        {"when": "error.type == 'timeout'", "retry": 2},
    ]
    endpoint = await write_one(workspace, {"rules": rules}, TIMED_OUT, 429, 429, TIMED_OUT, 200)
    assert (len(endpoint.seen), error_of(workspace)["type"]) == (4, "timeout")


@pytest.mark.parametrize("ending", ["drain", "stop"])
async def test_the_count_and_the_wait_outlast_restarts(workspace, autojump_clock, ending):
    endpoint = answering(500)
    slow = {"backoff": "fixed", "delay": "20s"}
    rules = [{"retry": 1, **slow}, {"retry": 3, **slow}]
    workspace.define(input=PUSH, output=to_http(on_error={"rules": rules}))
    await run_for(1, workspace, endpoint, {})
    for _ in range(8):
        async with running(workspace, endpoint) as live:
            await trio.sleep(9)
            getattr(live.runner, ending)()
    assert (waits(endpoint), error_of(workspace)["attempts"]) == (about([20, 20, 20]), 4)


async def test_when_sees_the_data_and_where_it_came_from(workspace, autojump_clock):
    rules = [labelled("payment", "meta.input == 'payments'"), labelled("large", "data > 9")]
    output = to_http(on_error={"rules": rules, "message": "other"})
    workspace.define(inputs={"orders": PUSH, "payments": PUSH}, output=output)
    async with running(workspace, answering(500)) as live:
        for input, data in [("payments", 10), ("orders", 10), ("orders", 1)]:
            await live.do("push", input=input, data=data)
    messages = [unit["error"]["message"] for unit in workspace.units()]
    assert messages == ["payment", "large", "other"]


async def test_a_status_range_passes_over_failures_without_a_status(workspace, autojump_clock):
    await write_one(workspace, {"rules": [{"when": "error.status >= 500", "retry": 1}]}, REFUSED)
    assert (error_of(workspace)["attempts"], "decides nothing" in workspace.log()) == (1, False)


async def test_a_when_that_raises_is_logged_and_decides_nothing(workspace, autojump_clock):
    await write_one(workspace, {"rules": [labelled("a", "lower(data.n)"), labelled("b")]}, 500)
    assert error_of(workspace)["message"] == "b"
    assert "error rule 1 of output decides nothing" in workspace.log()


@pytest.mark.parametrize(
    ("answer", "facts"),
    [
        (503, "status true 503  false"),
        (asking_to_wait("7"), "status true 429 7 false"),
        (TIMED_OUT, "timeout true   false"),
        (REFUSED, "connection true   false"),
        (NOT_JSON, "decode true 200  true"),
    ],
    ids=["status", "retry-after", "timeout", "connection", "decode"],
)
async def test_error_describes_the_failure(workspace, autojump_clock, answer, facts):
    fields = ["type", "type in error.types", "status", "retry_after", "permanent"]
    message = " ".join(f"${{error.{field}}}" for field in fields)
    workspace.define(input=PUSH, nodes={"ask": ASK | {"on_error": {"message": message}}})
    await run_for(1, workspace, answering(answer), {})
    assert error_of(workspace)["message"] == facts


@pytest.mark.parametrize(
    ("output", "packets", "type"),
    [
        (to_sqlite(), ["no object"], "encode"),
        (to_sqlite(key="id"), [{"id": 1, "n": 1}, {"id": 1, "n": 2}], "constraint"),
        (to_file("out/${data}"), ["../beside"], "breach"),
        (to_http() | {"with": {"url": URL + "a/${data}"}}, [".."], "breach"),
    ],
    ids=["encode", "constraint", "path", "url"],
)
async def test_no_retry_takes_a_permanent_error(workspace, autojump_clock, output, packets, type):
    policy = {"rules": [{"retry": 3}, {"retry": "forever"}], "retry": "forever"}
    workspace.define(input=PUSH, concurrency=1, output=output | {"on_error": policy})
    await run_for(1, workspace, None, *packets)
    unit = workspace.units()[-1]
    assert unit["state"] == "dead_lettered"
    assert (unit["error"]["type"], unit["error"]["attempts"]) == (type, 1)


async def test_a_permanent_error_is_left_to_the_next_rule(workspace, autojump_clock):
    rules = [{"retry": "forever"}, {"when": "error.permanent", "then": "block"}]
    workspace.define(input=PUSH, nodes={"ask": ASK | {"on_error": {"rules": rules}}})
    await run_for(5, workspace, endpoint := answering(NOT_JSON), {})
    assert (len(endpoint.seen), workspace.states()) == (1, ["blocked"])


@pytest.mark.parametrize(
    ("own", "calls", "state"),
    [
        ({}, 1, "blocked"),
        ({"message": "mine", "delay": "2s"}, 1, "blocked"),
        ({"retry": 1}, 2, "dead_lettered"),
        ({"retry": 0}, 1, "dead_lettered"),
        ({"then": "dead_letter"}, 4, "dead_lettered"),
        ({"rules": []}, 4, "dead_lettered"),
        ({"rules": [labelled("other", "error.status == 404")]}, 4, "dead_lettered"),
    ],
    ids=str,
)
@pytest.mark.parametrize("step", ["node", "output"])
async def test_a_step_that_says_what_to_do_inherits_no_rules(
    workspace, autojump_clock, step, own, calls, state
):
    errors = {"rules": [{"when": "error.status == 500", "then": "block"}], "retry": 3}
    keys = {"nodes": {"ask": ASK | {"on_error": own}}, "output": to_http()}
    keys = keys if step == "node" else {"output": to_http(on_error=own)}
    workspace.define(input=PUSH, errors=errors, **keys)
    await run_for(10, workspace, endpoint := answering(500), {})
    assert (len(endpoint.seen), workspace.states()) == (calls, [state])


async def test_the_plain_fields_are_inherited_one_by_one(workspace, autojump_clock):
    errors = {"retry": 1, "backoff": "exponential", "delay": "2s", "then": "block"}
    endpoint = await write_one(workspace, {"retry": 3, "max_delay": "5s"}, 500, errors=errors)
    assert (waits(endpoint), workspace.states()) == (about([2, 4, 5]), ["blocked"])


async def test_a_filter_asks_its_rules_but_is_never_retried(workspace, autojump_clock):
    rules = [{"retry": 3}, {"when": "data == 1", "then": "drop"}]
    workspace.define(input=PUSH, nodes={"f": {"filter": "len(data)", "on_error": {"rules": rules}}})
    await run_for(1, workspace, None, 1, 2)
    ends = [(unit["state"], unit["error"]["attempts"]) for unit in workspace.units()]
    assert ends == [("filtered", 1), ("dead_lettered", 1)]


async def test_a_failed_check_asks_its_own_rules_and_writes_no_second_time(
    workspace, autojump_clock
):
    on_fail = {"rules": [{"when": "result.status == 202", "then": "block"}]}
    delivered = {"check": "status", "with": {"success": [201]}, "within": "1s", "on_fail": on_fail}
    endpoint = Endpoint(lambda seen: seen.data)
    errors = {"retry": 3, "then": "halt"}
    workspace.define(input=PUSH, errors=errors, output=to_http(), delivered=delivered)
    await run_for(5, workspace, endpoint, 202, 200)
    assert (endpoint.data, workspace.states()) == ([202, 200], ["blocked", "dead_lettered"])


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({}, "shared"),
        ({"message": "mine"}, "mine"),
        ({"message": "mine", "rules": [labelled("the rule's")]}, "the rule's"),
        ({"message": "${data.n} ${meta.node} ${output.with.url}"}, f"1 output {URL}"),
        ({"message": "${error.code} ${error.node}"}, "output.failed output"),
    ],
    ids=str,
)
async def test_the_nearest_message_becomes_the_error(workspace, autojump_clock, own, message):
    await write_one(workspace, own, 500, seconds=1, errors={"message": "shared"})
    assert error_of(workspace)["message"] == message


async def test_a_message_shows_in_the_dlq_and_the_trace_with_secrets_masked(
    workspace, autojump_clock
):
    output = to_http(on_error={"message": "refused ${data}"})
    workspace.define(input=PUSH, secrets={"key": "env:KEY"}, output=output)
    async with running(workspace, answering(500), environ={"KEY": "hunter2-hunter2"}) as live:
        id = await live.push("a hunter2-hunter2 b")
        await trio.sleep(1)
        (listed,) = (await live.do("dlq"))["packets"]
        traced = (await live.do("packet", packet_id=id))["packet"]
    messages = {each["error"]["message"] for each in (listed, traced, *workspace.units())}
    assert messages == {"refused a *** b"}
