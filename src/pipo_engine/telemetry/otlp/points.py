"""Turn readings into an OTLP request. A counter is a cumulative sum, which needs a start time."""

from collections.abc import Sequence

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.metrics.v1.metrics_pb2 import AGGREGATION_TEMPORALITY_CUMULATIVE

from pipo_engine.telemetry.metrics import Reading, Sample
from pipo_engine.telemetry.otlp.attributes import NS_PER_MS, Origin, attributes

__all__ = ["Points"]

Series = tuple[str, ...]


class Points:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._sums: dict[Series, tuple[int, float]] = {}  # the start and value, as last sent
        self._sent_at = 0

    def request(self, readings: Sequence[Reading], now: int) -> bytes:
        request, sums = ExportMetricsServiceRequest(), {}
        resource = request.resource_metrics.add(resource=self._origin.resource("pipo"))
        metrics = resource.scope_metrics.add(scope=self._origin.scope).metrics
        for metric, samples in readings:
            sent = metrics.add(name=metric.name, description=metric.description, unit=metric.unit)
            if is_sum := metric.kind == "counter":
                sent.sum.aggregation_temporality = AGGREGATION_TEMPORALITY_CUMULATIVE
                sent.sum.is_monotonic = True
            for sample in samples:
                point = (sent.sum if is_sum else sent.gauge).data_points.add(
                    attributes=attributes(sample.labels),
                    time_unix_nano=now * NS_PER_MS,
                    as_double=sample.value,
                )
                if is_sum:
                    series = (metric.name, *sample.labels.values())
                    start = min(self._start_of(series, sample, now), now)
                    point.start_time_unix_nano = start * NS_PER_MS
                    sums[series] = start, sample.value
        self._sums, self._sent_at = sums, now
        return request.SerializeToString()

    def _start_of(self, series: Series, sample: Sample, now: int) -> int:
        if sample.since:
            return sample.since
        # A start equal to the point's time is OTLP's way to say that it is not known.
        start, before = self._sums.get(series, (now, 0))
        return self._sent_at if sample.value < before else start
