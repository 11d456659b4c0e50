"""Find the packets that have settled, and put their traces into a batch.

The journals are the queue. A pipeline that settles packets faster than they are traced falls
behind, until its follower skips: a trace is then missing as a whole, never in part.
"""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress

import attrs
import trio
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span

from pipo_engine.engine import Engine
from pipo_engine.events.follower import Follower
from pipo_engine.events.items import Hole
from pipo_engine.telemetry.gathering import TraceTally
from pipo_engine.telemetry.otlp.attributes import Origin
from pipo_engine.telemetry.otlp.spans import SETTLING, is_sampled, spans_of
from pipo_lang.errors import PipoError
from pipo_runner.history.view import History

__all__ = ["Batch", "Tracer"]

_MOST_SPANS = 4000  # about 1 MB
_EVENTS_A_BATCH = 2000  # shared among the pipelines that have news
_LONGEST_PAGE = 1000
_MOST_BEHIND = 10_000


class Batch:
    """Each pipeline is a service of its own, so that a chain shows as one calling another."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self.clear()

    def clear(self) -> None:
        self.request = ExportTraceServiceRequest()
        self.traces = self.spans = 0
        self._scopes: dict[str, ScopeSpans] = {}

    def add(self, pipeline: str, spans: list[Span]) -> None:
        if pipeline not in self._scopes:
            resource = self.request.resource_spans.add(resource=self._origin.resource(pipeline))
            self._scopes[pipeline] = resource.scope_spans.add(scope=self._origin.scope)
        self._scopes[pipeline].spans.extend(spans)
        self.traces += 1
        self.spans += len(spans)


@attrs.frozen
class _Trail:
    follower: Follower
    settled: deque[tuple[str, int]] = attrs.Factory(deque)  # which and when, from one page


class Tracer:
    def __init__(self, engine: Engine, origin: Origin, *, share: float) -> None:
        self.batch = Batch(origin)
        self._engine = engine
        self._share = share
        self._tally = engine.part(TraceTally)
        self._trails: dict[str, _Trail] = {}

    async def pass_over_the_past(self) -> None:
        """Call it before any runner is started."""
        for name in self._engine.home.pipeline_names():
            with suppress(PipoError):
                await self._trail_of(name).follower.go_to_newest()

    async def fill(self, *, within_s: float) -> None:
        """Every pipeline gets at least one trace in. Nothing is lost if this is cancelled."""
        known = self._engine.supervisor.known
        self._trails = {each.name: self._trail_of(each.name) for each in known}
        trails = self._trails.values()
        due = [each for each in trails if each.settled or each.follower.may_have_news()]
        deadline = time.monotonic() + within_s
        async with trio.open_nursery() as nursery:
            for trail in due:
                page = min(_EVENTS_A_BATCH // len(due) + 1, _LONGEST_PAGE)
                nursery.start_soon(self._fill_from, trail, page, deadline)

    def _trail_of(self, name: str) -> _Trail:
        if name not in self._trails:
            self._trails[name] = _Trail(Follower(self._engine, name))
        return self._trails[name]

    async def _fill_from(self, trail: _Trail, page: int, until: float) -> None:
        await self._trace_settled(trail, until)
        if not trail.settled:
            with suppress(PipoError):  # its status says what is wrong with the journal
                await self._read_on(trail, page)
            await self._trace_settled(trail, until)

    async def _trace_settled(self, trail: _Trail, until: float) -> None:
        name, room = trail.follower.name, _MOST_SPANS - self.batch.spans
        if not trail.settled or room <= 0:
            return
        path, settled = self._engine.home.journal_of(name), list(trail.settled)
        traces = await self._engine.threads.run(
            _read_traces, path, name, settled, room, until, abandon=True
        )
        for spans in traces:
            if self.batch.spans >= _MOST_SPANS:  # other pipelines have added theirs meanwhile
                break
            trail.settled.popleft()
            if spans:
                self.batch.add(name, spans)
            else:
                self._tally.outcomes["unreadable"] += 1

    async def _read_on(self, trail: _Trail, page: int) -> None:
        before = trail.follower.seq
        items = await trail.follower.read(limit=page, most_behind=_MOST_BEHIND)
        events = [each for each in items if not isinstance(each, Hole)]
        self._tally.skipped_events += max(trail.follower.seq - before - len(events), 0)
        for event in events:
            id = event["packet_id"] or ""
            is_of_a_packet = id and ":" not in id  # a copy is traced with its packet
            if event["type"] in SETTLING and is_of_a_packet and is_sampled(id, self._share):
                trail.settled.append((id, event["at"]))


def _read_traces(
    path: str, name: str, settled: Sequence[tuple[str, int]], room: int, until: float
) -> list[list[Span]]:
    """Blocks. One or more, in order. A packet that can no longer be read has no spans."""
    traces: list[list[Span]] = []
    # No text that could hold a secret gets into a span, so there is nothing to mask.
    with suppress(PipoError), closing(History(path, mask=str)) as history:
        for id, settled_at in settled:
            traces.append(spans := _spans_from(history, name, id, settled_at))
            if (room := room - len(spans)) <= 0 or time.monotonic() >= until:
                break
    return traces or [[] for _ in settled]


def _spans_from(history: History, name: str, id: str, settled_at: int) -> list[Span]:
    try:
        trace = history.packet_without_data(id)
    except PipoError:
        return []
    return spans_of(name, trace, settled_at) if trace["packet"] else []
