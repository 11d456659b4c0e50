"""Plain values as OTLP attributes, and what every export says of its origin."""

from collections.abc import Mapping

import attrs
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

__all__ = ["NS_PER_MS", "Origin", "attributes"]

NS_PER_MS = 1_000_000


def attributes(values: Mapping[str, str | int | None]) -> list[KeyValue]:
    """None is left out."""
    return [
        KeyValue(key=key, value=_any(value)) for key, value in values.items() if value is not None
    ]


def _any(value: str | int) -> AnyValue:
    if isinstance(value, str):
        return AnyValue(string_value=value)
    return AnyValue(bool_value=value) if isinstance(value, bool) else AnyValue(int_value=value)


@attrs.frozen(kw_only=True)
class Origin:
    version: str | None
    host: str
    instance: str  # the same for every engine of one home, so that a series outlives a restart

    @property
    def scope(self) -> InstrumentationScope:
        return InstrumentationScope(name="pipo", version=self.version or "")

    def resource(self, service: str) -> Resource:
        named = {
            "service.name": service,
            "service.version": self.version,
            "service.instance.id": self.instance,
            "host.name": self.host,
        }
        return Resource(attributes=attributes(named))
