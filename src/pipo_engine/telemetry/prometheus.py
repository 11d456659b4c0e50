"""Write readings in Prometheus's text format."""

from collections.abc import Iterator, Sequence

import attrs
from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric as Family

from pipo_engine.telemetry.metrics import Reading

__all__ = ["as_text"]


@attrs.frozen
class _Families:
    readings: Sequence[Reading]

    def collect(self) -> Iterator[Family]:
        for metric, samples in self.readings:
            name = metric.name.replace(".", "_") + ("_seconds" if metric.unit == "s" else "")
            family = Family(name, metric.description, metric.kind)
            for labels, value, _ in samples:
                family.add_sample(name + "_total" * (metric.kind == "counter"), labels, value)
            yield family


def as_text(readings: Sequence[Reading]) -> bytes:
    return generate_latest(_Families(readings))
