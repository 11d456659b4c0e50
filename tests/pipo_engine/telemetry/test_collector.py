"""What follows each kind of answer from a collector, on a virtual clock."""

from types import SimpleNamespace

import httpx
import pytest
import trio
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from pipo_connectors.capabilities.web import Clients
from pipo_engine.telemetry.metrics import Metric, Reading, Sample
from pipo_engine.telemetry.otlp.attributes import Origin
from pipo_engine.telemetry.otlp.collector import Collector
from pipo_engine.telemetry.otlp.points import Points
from pipo_lang.errors import PipoError
from pipo_runner.config.loading import load_config
from pipo_runner.home import Home

PARTIAL = ExportTraceServiceResponse(partial_success={"rejected_spans": 1}).SerializeToString()


def answer(status, body=b"", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda: httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))


def refuse():
    raise httpx.ConnectError("Connection refused")


class Rig:
    def __init__(self, reply):
        self.reply, self.urls, self.log, self.header_error = reply, [], [], None
        self.collector = Collector(
            "http://collector.test/otlp/",
            clients=Clients(environ={}, transport=lambda: httpx.MockTransport(self.handle)),
            read_headers=self.read_headers,
            log=SimpleNamespace(warn=self.log.append, info=self.log.append),
        )

    def handle(self, request):
        self.urls.append(str(request.url))
        return self.reply()

    async def read_headers(self):
        if self.header_error:
            raise self.header_error
        return {}


@pytest.mark.parametrize(
    ("reply", "is_taken", "is_retried", "lines"),
    [
        (answer(200), True, False, 0),
        (answer(202, b"\xff not protobuf"), True, False, 0),
        (answer(200, PARTIAL), True, False, 1),
        (answer(200, b"a page" * 20_000), False, False, 1),
        (answer(307, location="/elsewhere"), False, False, 1),
        *((answer(status, b"an echo"), False, False, 1) for status in (400, 401, 500)),
        *((answer(status), False, True, 1) for status in (429, 502, 503, 504)),
        (refuse, False, True, 1),
    ],
)
async def test_only_what_the_protocol_allows_is_retried(reply, is_taken, is_retried, lines):
    rig = Rig(reply)
    for _ in range(3):
        sent = await rig.collector.send("traces", b"")
        assert (sent.is_taken, sent.retry_in_s is not None) == (is_taken, is_retried)
    assert rig.urls == ["http://collector.test/otlp/v1/traces"] * 3
    assert len(rig.log) == lines
    assert "an echo" not in str(rig.log)


async def test_waits_grow_to_a_minute_unless_the_collector_asks_for_more():
    rig = Rig(refuse)
    waits = [(await rig.collector.send("traces", b"")).retry_in_s for _ in range(10)]
    assert waits[0] <= 2 <= waits[1] <= 4 < 30 <= waits[-1] <= 60
    rig.reply = answer(429, retry_after="300")
    assert (await rig.collector.send("traces", b"")).retry_in_s == 300


async def test_a_collector_that_comes_and_goes_is_one_trouble(autojump_clock):
    rig = Rig(refuse)
    for rig.reply in [refuse, answer(200)] * 5 + [answer(200)] * 10:
        await rig.collector.send("traces", b"")
        await rig.collector.send("metrics", b"")
        await trio.sleep(10)
    assert ["Connection refused" in rig.log[0], rig.log[1:]] == [
        True,
        ["the OTLP export works again"],
    ]


async def test_nothing_is_sent_until_the_headers_can_be_read():
    rig = Rig(answer(200))
    rig.header_error = PipoError("config", "no such variable", hint="set it")
    assert (await rig.collector.send("traces", b"")).retry_in_s
    assert (rig.urls, "set it" in rig.log[0]) == ([], True)
    rig.header_error = None
    assert (await rig.collector.send("traces", b"")).is_taken


def test_a_sum_keeps_its_start_until_it_is_reset():
    points, metric = (
        Points(Origin(version=None, host="h", instance="i")),
        Metric("n", "counter", "", None),
    )

    def start(value, now, since=None):
        body = points.request([Reading(metric, [Sample({}, value, since)])], now)
        (sent,) = (
            ExportMetricsServiceRequest.FromString(body)
            .resource_metrics[0]
            .scope_metrics[0]
            .metrics
        )
        return sent.sum.data_points[0].start_time_unix_nano // 1_000_000

    assert [start(5, 10), start(7, 20), start(1, 30), start(2, 40)] == [10, 10, 20, 20]
    assert start(9, 50, since=45) == 45


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("sample: 1", "needs 'endpoint'"),
        ("endpoint: 'localhost:4318'", "an http(s) URL"),
        ("endpoint: 'http://a:hunter2@c.test'", "no login"),
        ("endpoint: 'http://c.test/v1/traces'", "one signal's path"),
        ("endpoint: 'http://c.test', sample: 50", "from 0 to 1"),
        ("endpoint: 'http://c.test', interval: 10ms", "at least 1s"),
        ("endpoint: 'http://c.test', signals: [logs]", "traces"),
        ("endpoint: 'http://c.test', headers: {x-key: hunter2}", "a reference"),
        ("endpoint: 'http://c.test', headers: {'x key': 'env:A'}", "no header's name"),
        ("endpoint: 'http://c.test', headers: {Content-Type: 'env:A'}", "set by Pipo"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, settings, words):
    (tmp_path / "config.yaml").write_text(f"engine: {{otlp: {{{settings}}}}}")
    with pytest.raises(PipoError) as raised:
        load_config(Home(str(tmp_path)))
    assert words in raised.value.message
    assert "hunter2" not in raised.value.message


def test_the_telemetry_secrets_are_kept_from_pipelines(tmp_path):
    otlp = "{endpoint: 'http://c.test', headers: {x-key: 'env:B'}}"
    (tmp_path / "config.yaml").write_text(f"engine: {{metrics_token: 'env:A', otlp: {otlp}}}")
    assert load_config(Home(str(tmp_path))).secret_references == ["env:A", "env:B"]
