"""Build a version's connectors, each with only the capabilities that it was granted.

This blocks, and raises `PipoError` for settings that cannot work.
"""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs

from pipo_connectors.calls import Caller, Closing, Writer
from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Manifest
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import DeadLetter, Output
from pipo_lang.model.structure import structure
from pipo_runner.compiler.fields import declared_fields
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.nodes import Effect
from pipo_runner.flow.units import DEAD_LETTER, OUTPUT, VERIFY
from pipo_runner.live.destination import Destination
from pipo_runner.live.granting.context import Granting, Services
from pipo_runner.live.granting.table import capabilities_for
from pipo_runner.live.remote import Remote

__all__ = ["Version", "build", "connect", "explaining"]

_LETTER_FIELDS = ("data", "error", "meta")


@attrs.frozen
class Version:
    graph: Graph
    callers: dict[str, Caller]  # by node id
    writers: dict[str, Writer]
    output: Destination | Remote
    sink: Destination | Remote | None

    def destination_of(self, cursor: str) -> Destination | Remote:
        return self.sink if cursor == DEAD_LETTER and self.sink else self.output

    def close(self) -> None:
        for destination in (self.output, self.sink):
            if isinstance(destination, Destination):
                destination.close()
        remotes = [each for each in (self.output, self.sink) if isinstance(each, Remote)]
        senders = [part for remote in remotes for part in (remote.check, remote.output)]
        for connector in (*self.callers.values(), *self.writers.values(), *senders):
            if isinstance(connector, Closing):
                connector.close()


def connect(graph: Graph, services: Services) -> Version:
    callers: dict[str, Caller] = {}
    writers: dict[str, Writer] = {}
    for name, node in graph.nodes.items():
        if isinstance(node.work, Effect) and node.work.settings:
            with explaining(graph, lead=f"{name}: "):
                connector = _connector(graph, services, name, node.work)
            (writers if node.work.prepare else callers)[name] = connector
    with explaining(graph):
        output = _destination(graph, services, OUTPUT, graph.pipeline.output)
        block = graph.pipeline.dead_letter
        sink = _destination(graph, services, DEAD_LETTER, block) if block else None
    return Version(graph, callers, writers, output, sink)


def build(manifest: Manifest, granting: Granting, *arguments: Any, **own: object) -> Any:
    """An implementation is handed what it names as a parameter, out of what it may have."""
    implementation = manifest.load()
    asked = inspect.signature(implementation).parameters
    offered = capabilities_for(granting, asked=asked) | own
    handed = {name: capability for name, capability in offered.items() if name in asked}
    return implementation(granting.settings, *arguments, **handed)


@contextmanager
def explaining(graph: Graph, *, lead: str = "") -> Iterator[None]:
    try:
        yield
    except PipoError as error:
        raise PipoError(error.code, lead + graph.mask(error.message), hint=error.hint) from None


def _connector(graph: Graph, services: Services, name: str, effect: Effect) -> Any:
    catalog = {"tap": CATALOG.taps, "transform": CATALOG.transforms, "agent": CATALOG.agents}
    manifest: Manifest = catalog[effect.kind][effect.action]
    settings = structure(graph.pipeline.nodes[name].with_, manifest.settings)
    return build(manifest, Granting(services, graph, name, settings))


def _destination(
    graph: Graph, services: Services, step: str, block: Output | DeadLetter
) -> Destination | Remote:
    manifest, delivered = CATALOG.outputs[block.to], graph.pipeline.delivered
    settings = structure(block.with_, manifest.settings)
    fields = declared_fields(graph.pipeline) if step == OUTPUT else _LETTER_FIELDS
    granting, is_batched = (
        Granting(services, graph, step, settings),
        step == OUTPUT and graph.output.is_batched,
    )
    output, check = build(manifest, granting, fields, is_batched=is_batched), None
    if step == OUTPUT and (checking := manifest.checks.get(delivered.check)):
        asked = structure(delivered.with_, checking.settings)
        check = build(checking, Granting(services, graph, VERIFY, asked), settings)
    if manifest.blocks:
        return Destination(graph, output, check, services.setting.now)
    return Remote(graph, output, check, services.setting.now)
