"""The `kafka` tap."""

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.server import Server
from pipo_connectors.kafka.output import KafkaOutput
from pipo_connectors.kafka.output_manifest import ProducerSettings
from pipo_connectors.output_tap import OutputTap

__all__ = ["tap"]


def tap(
    settings: ProducerSettings, *, server: Server, expressions: Expressions, clock: Clock
) -> OutputTap:
    output = KafkaOutput(settings, (), server=server, expressions=expressions, clock=clock)
    return OutputTap(output, clock)
