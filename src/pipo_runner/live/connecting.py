"""Build a version's connectors, each with only the capabilities that it was granted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import attrs

from pipo_connectors.calls import Caller
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Manifest
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import DeadLetter, Output
from pipo_lang.model.structure import structure
from pipo_lang.values import as_text
from pipo_runner.compiler.fields import declared_fields
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.nodes import Effect
from pipo_runner.flow.units import DEAD_LETTER, OUTPUT, VERIFY
from pipo_runner.listener.router import Router
from pipo_runner.live.capabilities import capabilities_for
from pipo_runner.live.destination import Destination
from pipo_runner.live.remote import Remote
from pipo_runner.live.setting import Setting
from pipo_runner.live.surroundings import input_settings
from pipo_runner.live.terminal import StandardOutput

if TYPE_CHECKING:
    from pipo_connectors.capabilities.web import Clients

__all__ = ["Connecting", "Version"]

_LETTER_FIELDS = ("data", "error", "meta")


@attrs.frozen
class Version:
    graph: Graph
    callers: dict[str, Caller]  # by node id
    output: Destination | Remote
    sink: Destination | Remote | None

    def destination_of(self, cursor: str) -> Destination | Remote:
        return self.sink if cursor == DEAD_LETTER and self.sink else self.output

    def close(self) -> None:
        for destination in (self.output, self.sink):
            if isinstance(destination, Destination):
                destination.close()


class Connecting:
    """Raises `PipoError` for settings that cannot work."""

    def __init__(self, setting: Setting, *, mask: Callable[[str], str]) -> None:
        self._setting = setting
        self._console = StandardOutput(mask=mask, descriptor=setting.stdout)
        self._clients: Clients | None = None

    def steps(self, graph: Graph) -> Version:
        pipeline = graph.pipeline
        with _explaining(graph):
            callers = {
                name: self._caller(graph, name, node.work)
                for name, node in graph.nodes.items()
                if isinstance(node.work, Effect) and node.work.settings
            }
            output = self._destination(graph, OUTPUT, pipeline.output)
            block = pipeline.dead_letter
            sink = self._destination(graph, DEAD_LETTER, block) if block else None
        return Version(graph, callers, output, sink)

    def inputs(self, graph: Graph, router: Router, intake_of: Callable[[str], Intake]) -> None:
        for name, block in graph.pipeline.named_inputs.items():
            manifest = CATALOG.inputs[block.via]
            with _explaining(graph, lead=f"{name}: "):
                settings = structure(input_settings(graph, block.with_), manifest.settings)
                manifest.build(
                    settings, block, intake=intake_of(name), **self._granted(graph, name, router)
                )

    async def aclose(self) -> None:
        if self._clients:
            await self._clients.aclose()

    def _caller(self, graph: Graph, name: str, effect: Effect) -> Any:
        manifest: Manifest = (CATALOG.taps if effect.kind == "tap" else CATALOG.transforms)[
            effect.action
        ]
        settings = structure(graph.pipeline.nodes[name].with_, manifest.settings)
        return manifest.build(settings, **self._granted(graph, name))

    def _destination(
        self, graph: Graph, step: str, block: Output | DeadLetter
    ) -> Destination | Remote:
        manifest, delivered = CATALOG.outputs[block.to], graph.pipeline.delivered
        settings = structure(block.with_, manifest.settings)
        fields = declared_fields(graph.pipeline) if step == OUTPUT else _LETTER_FIELDS
        output, check = manifest.build(settings, fields, **self._granted(graph, step)), None
        if step == OUTPUT and (checking := manifest.checks.get(delivered.check)):
            asked = structure(delivered.with_, checking.settings)
            check = checking.build(asked, settings, **self._granted(graph, VERIFY))
        if manifest.blocks:
            return Destination(graph, output, check, self._setting.now)
        return Remote(graph, output, check, self._setting.now)

    def _granted(self, graph: Graph, step: str, routes: Router | None = None) -> dict[str, object]:
        return capabilities_for(
            step,
            graph.plan,
            render=lambda template: as_text(graph.render(template, self._setting.now())),
            home=self._setting.home,
            console=self._console,
            routes=routes,
            clients=self._shared_clients,
        )

    def _shared_clients(self) -> "Clients":
        from pipo_connectors.capabilities.web import Clients

        setting = self._setting
        self._clients = self._clients or Clients(
            environ=setting.environ, transport=setting.transport
        )
        return self._clients


@contextmanager
def _explaining(graph: Graph, *, lead: str = "") -> Iterator[None]:
    try:
        yield
    except PipoError as error:
        raise PipoError(error.code, lead + graph.mask(error.message), hint=error.hint) from None
