"""The OTLP export, as a collector that decodes with the official classes sees it."""

import hashlib
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import attrs
import pytest
import trio
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from pipo_engine.telemetry.exporting import exporting
from pipo_engine.telemetry.gathering import TraceTally
from pipo_engine.telemetry.otlp import exporter, tracer
from pipo_engine.telemetry.otlp.spans import is_sampled
from pipo_runner.config.model import OtlpSettings
from tests.support.chains import FROM_TEST, to_store
from tests.support.virtual import PUSH
from tests.support.web import Reply, in_turn, serving
from tests.support.workspace import until

PRIVATE = "private-packet-data"


@pytest.fixture(autouse=True)
def _quick_batches(monkeypatch):
    monkeypatch.setattr(exporter, "_BETWEEN_BATCHES_S", 0.05)


@asynccontextmanager
async def exported(engine, server, **settings):
    otlp = OtlpSettings(endpoint=server.url, **{"signals": ["traces"]} | settings)
    engine.config = attrs.evolve(
        engine.config, engine=attrs.evolve(engine.config.engine, otlp=otlp)
    )
    async with exporting(engine):
        yield


def told(message):
    return {each.key: each.value.ListFields()[0][1] for each in message.attributes}


def spans_at(server):
    """Without exact repeats: a batch whose answer did not come is sent again."""
    spans = {
        span.SerializeToString(): span
        for request in server.requests
        if request.target == "/v1/traces"
        for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans
        for span in resource.scope_spans[0].spans
    }
    return list(spans.values())


def traced(server):
    return [told(span)["pipo.packet.id"] for span in spans_at(server) if span.name == "test"]


def outline(spans, parent=b""):
    """Names, nested as the spans are. A failed one ends in `!`."""
    shown = []
    for span in (each for each in spans if each.parent_span_id == parent):
        name = span.name + "!" * (span.status.code == Status.STATUS_CODE_ERROR)
        shown.append({name: below} if (below := outline(spans, span.span_id)) else name)
    return shown


def metrics_in(request):
    (resource,) = ExportMetricsServiceRequest.FromString(request.body).resource_metrics
    return {metric.name: metric for metric in resource.scope_metrics[0].metrics}


async def start(engine, file):
    await engine.perform("start_file", {"file": str(file)})


async def push(engine, data=None):
    answer = await engine.supervisor.ask("test", "push", {"data": data or {"n": 1}})
    return answer.result["packet_id"]


async def test_a_trace_has_each_step_with_its_attempts_and_a_replay_joins_it(site):
    replies = in_turn(Reply(500, PRIVATE), Reply(500, PRIVATE), Reply(200))
    async with serving() as collector, serving(replies) as api, site.engine() as (engine, _):
        call = {"tap": "http", "with": {"url": api.url + "/${data.n}"}}
        note = {"tap": "log", "with": {"message": "${data.n}"}}
        retried = {"on_error": {"retry": 1, "delay": "20ms"}}
        site.define(input=PUSH, nodes={"note": note, "call": call | retried})
        async with exported(engine, collector):
            await start(engine, site.file)
            id = await push(engine, {"n": PRIVATE})
            await until(lambda: traced(collector))
            await engine.supervisor.ask("test", "replay", {"all": True})
            await until(lambda: len(traced(collector)) == 2)

    spans = spans_at(collector)
    assert outline(spans) == [
        {"test!": ["note", "call!", {"test": ["call", "output", "delivered"]}]}
    ]
    assert {span.trace_id for span in spans} == {hashlib.sha256(id.encode()).digest()[:16]}
    assert len({span.span_id for span in spans}) == len(spans)
    root, _, failed, replay, *_ = spans
    assert told(root)["pipo.packet.state"] == "dead_lettered"
    assert told(replay)["pipo.run"] == "replayed"
    assert (told(failed)["pipo.step.attempts"], told(failed)["pipo.error.status"]) == (2, 500)
    assert [event.name for event in failed.events] == ["retry"]
    assert failed.end_time_unix_nano - failed.start_time_unix_nano >= 20e6
    assert root.start_time_unix_nano <= failed.start_time_unix_nano
    assert failed.end_time_unix_nano <= root.end_time_unix_nano <= replay.start_time_unix_nano
    assert not any(PRIVATE.encode() in request.body for request in collector.requests)


async def test_copies_are_below_their_packet_and_a_chained_packet_links_to_its_sender(site):
    store = site.write("store", input=FROM_TEST | {"validate": ["data.n == 1"]})
    sides = {
        f"side{n}": {"from": "input", "transform": "map", "with": {"data": {"n": n}}}
        for n in (1, 2)
    }
    site.define(input=PUSH, nodes=sides, output=to_store() | {"from": list(sides)})
    async with serving() as collector, site.engine() as (engine, _), exported(engine, collector):
        await start(engine, store)
        await start(engine, site.file)
        await push(engine)
        await until(lambda: len(outline(spans_at(collector))) == 3)

    spans = spans_at(collector)
    copies = [
        {"copy side1": ["side1", "output", "delivered"]},
        {"copy side2!": ["side2", "output!"]},
    ]
    expected = [{"store": ["output", "delivered"]}, "store!", {"test!": copies}]
    assert sorted(outline(spans), key=repr) == sorted(expected, key=repr)
    (sender,) = [span for span in spans if span.name == "test"]
    links = [(link.trace_id, link.span_id) for span in spans for link in span.links]
    assert links == [(sender.trace_id, sender.span_id)] * 2


async def test_only_new_sampled_packets_are_traced(site):
    async with serving() as collector, site.engine() as (engine, _):
        await start(engine, site.define(input=PUSH).file)
        for _ in range(10):
            await push(engine)
        await until(lambda: site.states() == ["delivered"] * 10)
        async with exported(engine, collector, sample=0.5):
            ids = [await push(engine) for _ in range(40)]
            sampled = [id for id in ids if is_sampled(id, 0.5)]
            await until(lambda: sorted(traced(collector)) == sampled)
    assert 0 < len(sampled) < len(ids)
    assert [is_sampled(ids[0], share) for share in (0, 1)] == [False, True]


async def test_a_busy_collector_costs_one_batch_and_what_is_skipped_is_counted(site, monkeypatch):
    monkeypatch.setattr(tracer, "_MOST_SPANS", 6)
    monkeypatch.setattr(tracer, "_MOST_BEHIND", 30)
    async with serving(lambda _: Reply(503)) as collector, site.engine() as (engine, _):
        await start(engine, site.define(input=PUSH).file)
        async with exported(engine, collector):
            ids = [await push(engine) for _ in range(100)]
            await collector.received(1)
            await until(lambda: site.states() == ["delivered"] * 100)
            assert len(traced(collector)) <= 2
            collector.handler = lambda _: Reply()
            collector.requests.clear()
            await until(lambda: ids[-1] in traced(collector))
        tally = engine.part(TraceTally)
    assert tally.skipped_events > 0
    assert tally.outcomes["exported"] == len(set(traced(collector))) < 100
    assert all(each == {"test": ["output", "delivered"]} for each in outline(spans_at(collector)))
    assert site.log().count("OTLP") == 1


async def test_a_silent_collector_does_not_keep_the_engine_from_sleeping_or_ending(site):
    site.configure(idle="1s")
    async with serving(lambda _: Reply(delay=600)) as collector, site.engine() as (engine, _):
        with trio.fail_after(8):  # less than a request's own timeout
            async with exported(engine, collector, signals=["metrics"]):
                await until(lambda: engine.ending == "idle")


async def test_pipod_exports_with_its_headers_and_once_more_as_it_stops(site):
    async with serving() as collector:
        otlp = {"endpoint": collector.url, "headers": {"X-Key": "env:OTLP_KEY"}, "interval": "1h"}
        site.configure(otlp=otlp).define(input=PUSH)
        with site.pipod(str(site.file), OTLP_KEY="the-collectors-key") as process:
            await collector.received(1)
            await until(lambda: "running" in str(site.ask("pipelines")))
            pushed = site.ask("ask", name="test", op="push", args={"data": {"n": 1}})
            os.kill(process.pid, signal.SIGTERM)
            await until(lambda: process.poll() == 0)

    assert traced(collector) == [pushed["result"]["packet_id"]]
    assert {
        (each.headers["x-key"], each.headers["content-type"]) for each in collector.requests
    } == {("the-collectors-key", "application/x-protobuf")}
    _, last = [metrics_in(each) for each in collector.requests if each.target == "/v1/metrics"]
    accepted = last["pipo.packets.accepted"].sum
    assert accepted.is_monotonic
    assert [(told(each), each.as_double) for each in accepted.data_points] == [
        ({"pipeline": "test"}, 1)
    ]
    assert last["pipo.oldest_pending.age"].unit == "s"
    assert "the-collectors-key" not in site.log()


def test_an_engine_without_otlp_imports_none_of_it():
    code = """if True:
        import sys, pipo_engine.running, pipo_engine.web.app, pipo_engine.telemetry.exporting
        print([m for m in sys.modules if "otlp" in m or m.startswith(("prometheus", "google.p"))])
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "[]\n"
