import json
import signal

import pytest

from pipo_connectors.mqtt.topics import overlap
from tests.pipo_connectors.test_manifests import findings
from tests.support.workspace import http, to_file, until

URL = "mqtt://example.invalid"


def to_mqtt(broker, **settings):
    return {"to": "mqtt", "with": broker.login | {"topic": "out/${data.to}"} | settings}


async def send_together(workspace, *packets):
    async with workspace.running() as live:
        await live.post(content="".join(json.dumps(each) + "\n" for each in packets))
    return [unit["error"] and unit["error"]["message"] for unit in workspace.units()]


async def test_a_tap_publishes_its_payload_and_passes_the_data_on(workspace, broker):
    heard = broker.listen("out/#")
    settings = to_mqtt(broker, payload="${data.text}", retain=True)["with"]
    nodes = {"tell": {"tap": "mqtt", "with": settings}}
    workspace.define(input=http("ndjson"), nodes=nodes, output=to_file())
    await send_together(workspace, *({"to": n, "text": f"é{n}"} for n in range(50)), {"to": "x"})
    expected = {f"out/{n}": f"é{n}" for n in range(50)} | {"out/x": ""}
    assert sorted((m.topic, m.payload.decode()) for m in heard()) == sorted(expected.items())
    assert workspace.text().count('"to"') == 51
    with broker.client() as late:
        late.subscribe("out/7")
        await until(lambda: late.heard)


async def test_packet_data_cannot_make_a_wildcard_or_break_the_connection(workspace, broker):
    heard = broker.listen("#")
    workspace.define(input=http("ndjson"), output=to_mqtt(broker, topic="${data.to}"))
    bad = ["a/+", "#", "a\0b", "a\nb", "\uffff", "$SYS/x", "", "x" * 65_536]
    errors = await send_together(workspace, *({"to": each} for each in [*bad, "fine/é"]))
    assert [bool(error and "the topic" in error) for error in errors] == [True] * len(bad) + [False]
    assert [message.topic for message in heard()] == ["fine/é"]


async def test_a_refused_message_fails_alone_and_repeats_none(workspace, start_broker, tmp_path):
    (tmp_path / "acl").write_text("user pipo\ntopic readwrite out/ok\ntopic readwrite end\n")
    broker = start_broker(f"acl_file {tmp_path}/acl")
    heard = broker.listen("out/ok")
    workspace.define(input=http("ndjson"), output=to_mqtt(broker, payload="${data.n}"))
    packets = [{"to": "no" if n == 30 else "ok", "n": n} for n in range(80)]
    errors = await send_together(workspace, *packets)
    assert [n for n, error in enumerate(errors) if error] == [30]
    assert "refused a message to 'out/no': not authorized" in errors[30]
    assert [int(message.payload) for message in heard()] == [n for n in range(80) if n != 30]


@pytest.mark.parametrize("limit", ["max_packet_size", "message_size_limit"])
async def test_a_message_over_the_brokers_limit_fails_alone(workspace, start_broker, limit):
    broker = start_broker(f"{limit} 1000")
    workspace.define(input=http("ndjson"), output=to_mqtt(broker))
    packets = [{"to": "a", "text": "x" * size} for size in (1, 2000, 1)]
    errors = await send_together(workspace, *packets)
    assert [bool(error) for error in errors] == [False, True, False]
    assert "large" in errors[1]


async def test_a_broker_that_does_not_answer_has_not_taken_it(workspace, broker):
    async with workspace.define(output=to_mqtt(broker, timeout="1s")).running() as live:
        await live.accept({"to": "a"})
        await until(lambda: workspace.states() == ["delivered"])
        broker.process.send_signal(signal.SIGSTOP)
        await live.accept({"to": "a"})
        await until(lambda: workspace.states() == ["delivered", "dead_lettered"])
    assert "did not answer within 1s" in workspace.units()[1]["error"]["message"]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("a/#", "a", True),
        ("a/+", "a", False),
        ("a/+", "a/", True),
        ("+/b", "a/+", True),
        ("a/+", "a/b/c", False),
        ("#", "$SYS/load", False),
        ("$SYS/#", "$SYS/load", True),
    ],
)
def test_which_filters_share_a_topic(one, other, expected):
    assert overlap(one, other) == overlap(other, one) == expected


@pytest.mark.parametrize(
    ("settings", "at"),
    [
        ({"topics": ["a/#/b"]}, "topics.0"),
        ({"topics": ["a+"]}, "topics.0"),
        ({"topics": ["a/#", "+/b"]}, "topics.1"),
        ({"url": "http://example.invalid"}, "url"),
        ({"url": f"{URL}/a/topic"}, "url"),
        ({"tls": {"ca": "ca.pem"}}, "tls"),
    ],
)
def test_an_input_that_cannot_work_fails_the_check(settings, at):
    found = findings("mqtt", {"url": URL, "topics": ["a"]} | settings)
    assert found == [("P002", f"input.with.{at}")]


@pytest.mark.parametrize("settings", [{"topic": "a/#"}, {"url": "mqtt://${data.host}"}])
def test_an_output_names_one_topic_at_its_authors_broker(settings):
    found = findings(output={"to": "mqtt", "with": {"url": URL, "topic": "a"} | settings})
    assert [at for _, at in found] == [f"output.with.{name}" for name in settings]
