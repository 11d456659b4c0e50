"""Send an exact number of packets through one variant of the intake job, and time them."""

import time
from pathlib import Path

import attrs

from benchmarks.harness.load import Endpoint
from benchmarks.harness.memory import MemoryWatch
from benchmarks.harness.processes import running
from benchmarks.intake.contenders.node_red import NODE_RED
from benchmarks.intake.job import valid_body
from benchmarks.intake.scenarios import BUSY
from benchmarks.intake.trial import post_until_accepted
from benchmarks.operating.runner import launched
from benchmarks.operating.variants import BATCHED, FANNED_OUT, PLAIN, TO_HTTP
from benchmarks.operating.workplace import BODY, workplace

__all__ = ["BASELINE", "FLOWS", "HTTP", "Flow", "time_flow", "time_node_red"]


@attrs.frozen
class Flow:
    title: str
    source: str
    share: float = 1
    """Of the packets, so that a slow flow takes no longer than the others."""
    keys: int = 1
    rows_each: int = 1


_IN_LANES = f"{PLAIN}order_by: data.key\n"

BASELINE = Flow("The plain job", PLAIN)
HTTP = Flow("An http output", TO_HTTP, share=0.15)
FLOWS = [
    BASELINE,
    Flow("order_by, 8 keys", _IN_LANES, share=0.25, keys=8),
    Flow("order_by, 10,000 keys", _IN_LANES, keys=10_000),
    Flow("concurrency: 1", f"{PLAIN}concurrency: 1\n", share=0.1),
    Flow("A fan-out to two rows", FANNED_OUT, share=0.5, rows_each=2),
    Flow("Batches of 100", BATCHED),
    HTTP,
]


def time_flow(flow: Flow, *, packets: int, data: Path) -> float:
    """Packets a second, from the first request until the last one is delivered."""
    packets = round(packets * flow.share)
    bodies = [valid_body(BUSY.bio, key=number % flow.keys) for number in range(packets)]
    with workplace(data, keyed=flow is not HTTP) as place:
        place.sink.open()
        with launched(place, flow.source) as runner:
            runner.await_settled()
            began = time.monotonic()
            runner.endpoint.post_all(bodies, connections=BUSY.connections)
            runner.await_settled()
            seconds = time.monotonic() - began
            runner.expect(delivered=packets + 1)
        place.check_arrivals((packets + 1) * flow.rows_each)
    return packets / seconds


def time_node_red(installed: Path, *, packets: int, data: Path) -> float:
    """The same as for the http output. Node-RED answers once the sink has."""
    packets = round(packets * HTTP.share)
    with workplace(data, keyed=False) as place:
        place.sink.open()
        site = attrs.evolve(place, installed=installed)
        [command] = NODE_RED.prepare(site, flows=Path(__file__).with_name("forwarding.json"))
        command = attrs.evolve(command, environment={"SINK_PORT": place.sink.port})
        endpoint = Endpoint(place.port, NODE_RED.route)
        with running(command, folder=place.data, log=place.log) as server:
            post_until_accepted(endpoint, BODY, [server], MemoryWatch([]), place.log)
            # Node compiles hot code as it goes, so it gets as many packets again to warm up.
            endpoint.post_all([BODY] * packets, connections=BUSY.connections)
            began = time.monotonic()
            endpoint.post_all([BODY] * packets, connections=BUSY.connections)
            seconds = time.monotonic() - began
        place.check_arrivals(2 * packets + 1)
    return packets / seconds
