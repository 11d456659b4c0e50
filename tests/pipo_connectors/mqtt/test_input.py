import functools
import glob
import json
import signal
import subprocess
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
import trio
from paho.mqtt.publish import single

from pipo_connectors.mqtt import subscriber
from tests.support.mosquitto import PASSWORD, USER
from tests.support.process import pipo, pipo_run, require, require_program, wait_for
from tests.support.workspace import Workspace, http, to_file, until

SINK = {"dead_letter": {"to": "file", "with": {"path": "dead.jsonl"}}}


def define(workspace, broker, topics=("in/#",), *, keys=None, **settings):
    both = {"data": {"topic": "${meta.topic}", "value": "${data}"}}
    return workspace.define(
        inputs={
            "broker": {"via": "mqtt", "with": broker.login | {"topics": topics} | settings},
            "web": http(),
        },
        nodes={"both": {"transform": "map", "with": both}},
        output=to_file(),
        **keys or {},
    )


def delivered(workspace, field="value"):
    text = workspace.text() if (workspace.folder / "out.txt").exists() else ""
    return [json.loads(line)["data"][field] for line in text.split("\n")[:-1]]


@asynccontextmanager
async def subscribed(workspace):
    before = workspace.log().count("subscribed to") if workspace.log_file.exists() else 0
    async with workspace.running() as live:
        await until(lambda: workspace.log().count("subscribed to") > before)
        yield live


async def up_to_the_end(workspace, broker, topic="in/end"):
    """What was delivered before a message that is sent now."""
    before = delivered(workspace).count("end")
    broker.publish(topic, "end")
    await until(lambda: delivered(workspace).count("end") > before)
    return [value for value in delivered(workspace) if value != "end"]


async def test_a_payload_is_json_text_or_bytes_and_has_its_topic(workspace, broker):
    async with subscribed(define(workspace, broker)):
        broker.publish("in/a/é", '{"n":9007199254740993}', "21,5 °C", b"\xff\x00", "")
        broker.publish("in/quick", "1", qos=0)
        values = await up_to_the_end(workspace, broker)
    assert values == [{"n": 9007199254740993}, "21,5 °C", {"base64": "/wA=", "size": 2}, "", 1]
    assert delivered(workspace, "topic")[0] == "in/a/é"


def letters(workspace):
    text = workspace.text("dead.jsonl") if (workspace.folder / "dead.jsonl").exists() else ""
    return [json.loads(line)["data"] for line in text.split("\n")[:-1]]


@pytest.mark.parametrize(
    ("parse", "payload", "kept", "why"),
    [
        ("json", "\ufeff{oops\0", "\ufeff{oops\0", "JSON"),
        ("json", b"\xff\x00", {"base64": "/wA=", "size": 2}, "parse: auto"),
        ("text", b"\xff\x00", {"base64": "/wA=", "size": 2}, "not UTF-8"),
        ("auto", bytes(3000), {"base64": "A" * 1024, "size": 3000}, "larger than max_message"),
    ],
    ids=["text", "binary", "not-text", "large"],
)
async def test_what_cannot_be_read_is_rejected_once_and_kept(
    workspace, broker, parse, payload, kept, why
):
    define(workspace, broker, parse=parse, max_message="2KB", keys=SINK)
    async with subscribed(workspace):
        broker.publish("in/a", payload, "2")
        await until(lambda: delivered(workspace) and letters(workspace))
    async with subscribed(workspace):
        broker.publish("in/a", "3")
        await until(lambda: list(map(int, delivered(workspace))) == [2, 3])
    (letter,) = letters(workspace)
    assert (letter["data"], letter["meta"]["topic"]) == (kept, "in/a")
    assert why in letter["error"]["message"]
    assert workspace.states().count("rejected") == workspace.log().count(why) == 1


async def test_a_message_that_breaks_a_rule_reaches_the_sink(workspace, broker):
    input = {"via": "mqtt", "with": broker.login | {"topics": ["in/#"]}, "validate": ["data > 1"]}
    async with subscribed(workspace.define(input=input, output=to_file(), **SINK)):
        broker.publish("in/a", 1)
        await until(lambda: letters(workspace))
    assert letters(workspace)[0]["data"] == 1


async def test_without_a_sink_a_rejected_message_holds_nothing_up(workspace, broker):
    async with subscribed(define(workspace, broker, parse="json", keys={"concurrency": 1})):
        broker.publish("in/a", "{oops", "2")
        await until(lambda: workspace.states() == ["rejected", "delivered"])


def test_what_a_killed_runner_had_not_journaled_comes_again(workspace, broker):
    define(workspace, broker, keys={"buffer": {"max": 2}})
    with pipo_run(workspace) as runner:
        wait_for(lambda: "subscribed to" in workspace.log())
        assert pipo("pause", "test", "--home", workspace.home).returncode == 0
        broker.publish("in/a", *range(10))
        wait_for(lambda: len(workspace.units()) == 2)
        runner.end(signal.SIGKILL)
    with pipo_run(workspace):
        assert pipo("resume", "test", "--home", workspace.home).returncode == 0
        wait_for(lambda: 9 in delivered(workspace))
    assert list(dict.fromkeys(delivered(workspace))) == list(range(10))


@pytest.mark.parametrize("backfill", [False, True])
async def test_a_retained_message_is_not_new_on_a_reconnect(workspace, broker, backfill):
    broker.publish("in/old", "old", retain=True)
    async with subscribed(define(workspace, broker, backfill=backfill, client_id="me")):
        broker.publish("in/live", "live", retain=True)
        await up_to_the_end(workspace, broker)
    async with subscribed(workspace):
        await up_to_the_end(workspace, broker)
    login = {"username": USER, "password": PASSWORD}
    single("wipe", hostname="127.0.0.1", port=broker.port, client_id="me", auth=login)
    async with subscribed(workspace):
        assert await up_to_the_end(workspace, broker) == ["old"] * backfill + ["live"]
    assert workspace.log().count("no longer had this session") == 1


async def test_stops_in_a_flood_repeat_nothing(workspace, start_broker):
    broker = start_broker("max_queued_messages 0")
    async with subscribed(define(workspace, broker)):
        pass
    broker.publish("in/a", *range(3000))
    for _ in range(3):
        before = len(workspace.units())
        async with workspace.running():
            await until(lambda: len(workspace.units()) > before or before >= 3000)  # noqa: B023
    async with workspace.running():
        assert await up_to_the_end(workspace, broker) == list(range(3000))


async def test_a_full_buffer_keeps_the_connection_and_the_order(workspace, broker):
    define(workspace, broker, keepalive="1s", keys={"buffer": {"max": 3}})
    async with subscribed(workspace) as live:
        await live.do("pause")
        broker.publish("in/a", *range(60))
        await trio.sleep(3.5)  # the broker gives up after one and a half keepalives
        assert len(workspace.units()) == 3
        await live.do("resume")
        assert await up_to_the_end(workspace, broker) == list(range(60))
    assert workspace.log().count("subscribed to") == 1


async def test_what_memory_has_no_room_for_is_fetched_again(workspace, broker, monkeypatch):
    monkeypatch.setattr(subscriber, "_MOST_WAITING_BYTES", 2000)
    async with subscribed(define(workspace, broker, keys={"buffer": {"max": 3}})) as live:
        await live.do("pause")
        broker.publish("in/a", *range(40))
        broker.publish("in/a", *["lossy"] * 40, qos=0)
        await live.do("resume")
        values = await up_to_the_end(workspace, broker)
    assert [value for value in values if value != "lossy"] == list(range(40))
    assert workspace.log().count("subscribed to") > 1
    assert "came at QoS 0" in workspace.log()


async def test_a_steady_stream_at_qos_0_does_not_keep_the_rest_away(workspace, broker, monkeypatch):
    def receive_after_one_more(self):
        broker.publish("in/a", "lossy", qos=0)
        wait_for(lambda: self._waiting or self.dropped or self.failure)
        return receive(self)

    async with subscribed(define(workspace, broker)):
        pass
    broker.publish("in/a", *range(40))
    receive = subscriber.Subscriber.receive
    monkeypatch.setattr(subscriber.Subscriber, "receive", receive_after_one_more)
    monkeypatch.setattr(subscriber, "_MOST_WAITING_BYTES", 5000)
    async with workspace.running():
        await until(lambda: 39 in delivered(workspace))
    assert [value for value in delivered(workspace) if value != "lossy"] == list(range(40))


async def test_two_homes_have_a_session_each(workspace, broker, tmp_path):
    (tmp_path / "other").mkdir()
    homes = [define(each, broker) for each in (workspace, Workspace(tmp_path / "other"))]
    for home in homes:
        async with subscribed(home):
            pass
    broker.publish("in/a", 1)
    async with subscribed(homes[0]), subscribed(homes[1]):
        await until(lambda: [delivered(home) for home in homes] == [[1], [1]])


async def test_a_filter_that_leaves_the_file_brings_no_more(workspace, broker):
    async with subscribed(define(workspace, broker, ["in/#", "old/+"])):
        pass
    broker.publish("old/queued", 1)
    async with subscribed(define(workspace, broker, ["$share/group/in/#"])):
        broker.publish("old/later", 2)
        assert await up_to_the_end(workspace, broker) == []
    assert "'old/queued'" in workspace.log()
    assert "old/later" not in workspace.log()
    assert workspace.states().count("rejected") == 1


async def test_a_refused_filter_is_reported_and_the_others_flow(workspace, start_broker, tmp_path):
    plugins = glob.glob("/usr/lib/**/mosquitto_dynamic_security.so")
    require(plugins, "mosquitto's dynamic security plugin", "apt-get install mosquitto")
    rules = {
        "defaultACLAccess": {"publishClientSend": True, "publishClientReceive": True},
        "roles": [
            {
                "rolename": "r",
                "acls": [{"acltype": "subscribePattern", "topic": "in/#", "allow": True}],
            }
        ],
        "clients": [],
        "groups": [{"groupname": "g", "roles": [{"rolename": "r"}]}],
        "anonymousGroup": "g",
    }
    (tmp_path / "rules").write_text(json.dumps(rules))
    options = f"plugin {plugins[0]}", f"plugin_opt_config_file {tmp_path}/rules"
    broker = start_broker(*options, "allow_anonymous true")
    broker.login = {"url": broker.url}
    async with subscribed(define(workspace, broker, ["private/#", "in/#"])):
        single("in/a", "1", qos=1, hostname="127.0.0.1", port=broker.port)
        await until(lambda: delivered(workspace) == [1])
    assert "refused the filter 'private/#': not authorized" in workspace.log()
    assert "pipeline.input_failed" in [event[0] for event in workspace.events(None)]


async def test_a_wrong_password_is_named_and_never_shown(workspace, broker):
    url = broker.url.replace("//", f"//{USER}:wrong%40password@")
    broker.login = {"url": url}
    async with define(workspace, broker).running():
        await until(lambda: "refused the username or password" in workspace.log())
    assert "wrong" not in workspace.log() + str(workspace.events(None))


@pytest.mark.parametrize("answer", [b"\x20\x02\0\1", b"\x20\x02\0\2", b"\x20\x02\0\0", b""])
async def test_a_broker_without_mqtt_5_is_named(workspace, answer):
    async def speak_3_1_1(stream):
        await stream.receive_some()
        await stream.send_all(answer)

    async with trio.open_nursery() as nursery:
        serve = functools.partial(trio.serve_tcp, speak_3_1_1, 0, host="127.0.0.1")
        (listener,) = await nursery.start(serve)
        old = SimpleNamespace(login={"url": f"mqtt://127.0.0.1:{listener.socket.getsockname()[1]}"})
        async with define(workspace, old).running():
            await until(lambda: "hint" in workspace.log())
        nursery.cancel_scope.cancel()
    assert "MQTT 5" in workspace.log()


async def test_a_frozen_broker_does_not_hold_up_a_stop(workspace, broker):
    async with subscribed(define(workspace, broker, timeout="1h", keepalive="1h")):
        await up_to_the_end(workspace, broker)
        broker.process.send_signal(signal.SIGSTOP)


@pytest.mark.parametrize(
    ("named", "tls", "expected"),
    [
        ("127.0.0.1", ["ca", "cert", "key"], "subscribed to"),
        ("127.0.0.1", ["cert", "key"], "is not trusted: self"),
        ("127.0.0.2", ["ca", "cert", "key"], "is not trusted: IP address mismatch"),
        ("127.0.0.1", ["ca"], "client certificate"),
        ("127.0.0.1", None, "mqtt:// or mqtts://"),
    ],
)
async def test_tls_is_verified(workspace, start_broker, named, tls, expected):
    require_program("openssl", "apt-get install openssl")
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out cert -addext"
    folder = workspace.folder
    await trio.run_process(
        [*making.split(), f"subjectAltName=IP:{named}"], cwd=folder, stderr=subprocess.DEVNULL
    )
    files = f"cafile {folder}/cert", f"certfile {folder}/cert", f"keyfile {folder}/key"
    broker = start_broker(*files, "require_certificate true")
    paths = {name: "key" if name == "key" else "cert" for name in tls or ()}
    secure = {"url": f"mqtts://127.0.0.1:{broker.port}", "tls": paths} if tls else {}
    async with define(workspace, broker, **secure).running():
        await until(lambda: expected in workspace.log())
