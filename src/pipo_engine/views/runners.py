"""Ask runners for their status from the event loop: a thread for each would cost more than it."""

from contextlib import suppress

import trio

from pipo_engine.engine import Engine
from pipo_engine.supervision.pipeline import Pipeline
from pipo_runner.control.link import Link
from pipo_runner.operations.results import Status

__all__ = ["PATIENCE_S", "Runners"]

PATIENCE_S = 1.5

_REQUEST = b'{"op": "status"}\n'


class Runners:
    def __init__(self, engine: Engine) -> None:
        self._home = engine.home
        self._links: dict[str, Link] = {}
        engine.nursery.start_soon(self._hang_up_on_those_that_end, engine)

    async def status_of(self, pipeline: Pipeline) -> Status | None:
        """None if it has no runner, or gives no status in time."""
        name = pipeline.name
        if not pipeline.process or pipeline.state == "unreachable":
            return None
        if name not in self._links:
            self._links[name] = Link(self._home.socket_of(name))
        with trio.move_on_after(PATIENCE_S), suppress(OSError):
            status: Status | None = (await self._links[name].exchange(_REQUEST)).get("result")
            return status
        return None

    async def _hang_up_on_those_that_end(self, engine: Engine) -> None:
        def changed(pipeline: Pipeline) -> None:
            if not pipeline.process and pipeline.name in self._links:
                self._links[pipeline.name].close()

        try:
            with engine.supervisor.watching(changed):
                await trio.sleep_forever()
        finally:
            for link in self._links.values():
                link.close()
