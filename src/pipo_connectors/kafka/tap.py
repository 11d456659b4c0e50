"""The `kafka` tap: the output's writes, with the calls that wait meanwhile sharing one."""

from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.server import Server
from pipo_connectors.gathering import Gathering
from pipo_connectors.kafka.output import KafkaOutput
from pipo_connectors.kafka.output_manifest import KAFKA_OUTPUT, ProducerSettings
from pipo_connectors.outputs import Write
from pipo_lang.values import Value

__all__ = ["KafkaTap"]


class KafkaTap:
    def __init__(
        self, settings: ProducerSettings, *, server: Server, expressions: Expressions, clock: Clock
    ) -> None:
        self._output = KafkaOutput(
            settings, (), server=server, expressions=expressions, clock=clock
        )
        self._gathering = Gathering(lambda writes: clock.in_thread(self._write, writes), clock)
        self._is_writing = self._is_closing = False

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        write = KAFKA_OUTPUT.prepare(settings, data, key)
        write.settings, write.meta = settings, meta
        await self._gathering.write(write)
        return None

    def close(self) -> None:
        self._is_closing = True
        if not self._is_writing:
            self._output.close()

    def _write(self, writes: Sequence[Write]) -> None:
        self._is_writing = True
        try:
            self._output.write(writes)
        finally:
            self._is_writing = False
            if self._is_closing:  # a stop abandoned this thread
                self._output.close()
