"""Write readings in Prometheus's text format."""

from collections.abc import Iterator, Sequence

import attrs
from prometheus_client import generate_latest
from prometheus_client.metrics_core import Metric as Family

from pipo_engine.telemetry.metrics import Metric, Reading

__all__ = ["as_text", "name_of"]


@attrs.frozen
class _Families:
    readings: Sequence[Reading]

    def collect(self) -> Iterator[Family]:
        for metric, samples in self.readings:
            name = name_of(metric)
            family = Family(name.removesuffix("_total"), metric.description, metric.kind)
            for labels, value, _ in samples:
                family.add_sample(name, labels, value)
            yield family


def as_text(readings: Sequence[Reading]) -> bytes:
    return generate_latest(_Families(readings))


def name_of(metric: Metric) -> str:
    unit = "_seconds" if metric.unit == "s" else ""
    return metric.name.replace(".", "_") + unit + ("_total" if metric.kind == "counter" else "")
