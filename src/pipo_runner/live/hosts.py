"""Keep a function host running for each version that has a module."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NoReturn

import trio

from pipo_lang.errors import PipoError, lone_error
from pipo_lang.values import Value
from pipo_runner.flow.graph import Graph
from pipo_runner.functions.hosting import host_for
from pipo_runner.live.granting.context import Services
from pipo_runner.live.versions import Versions

if TYPE_CHECKING:
    from pipo_runner.functions.host.client import FunctionHost

__all__ = ["Hosts"]

Report = Callable[[Sequence[tuple[int, Value]]], None]


class Hosts:
    def __init__(self, versions: Versions, services: Services) -> None:
        self._versions = versions
        self._services = services
        self._running: dict[int, tuple[FunctionHost, trio.CancelScope]] = {}

    def __getitem__(self, version: int) -> "FunctionHost":
        return self._running[version][0]

    async def run(self, report: Report, *, task_status: trio.TaskStatus[None]) -> NoReturn:
        """Started means that every module has loaded. Raises `PipoError` if one cannot."""
        self._report = report
        async with trio.open_nursery() as self._nursery:
            for version in self._versions.values():
                await self.start(version.graph)
            task_status.started()
            await trio.sleep_forever()
        raise AssertionError

    async def start(self, graph: Graph) -> None:
        if not graph.plan.bundle:
            return
        try:
            self._running[graph.version] = await self._nursery.start(self._serve, graph)
        except PipoError as error:
            message, hint = graph.mask(error.message), error.hint
            if graph.version < self._versions.in_force.version:
                message = (
                    f"packets are pinned to version {graph.version}, with its own code: {message}"
                )
                hint = "put back what that code needs, until those packets have settled"
            raise PipoError(error.code, message, hint=hint) from None

    def stop(self, version: int) -> None:
        if running := self._running.pop(version, None):
            running[1].cancel()

    async def _serve(
        self, graph: Graph, *, task_status: "trio.TaskStatus[tuple[FunctionHost, trio.CancelScope]]"
    ) -> None:
        host = host_for(
            graph,
            environ=self._services.child_environ(),
            log=lambda level, text: self._services.log.write([(level, text)]),
            report=self._report,
        )
        with lone_error():
            async with trio.open_nursery() as nursery:
                await nursery.start(host.run)
                task_status.started((host, nursery.cancel_scope))
