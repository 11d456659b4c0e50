"""Whether the drivers that pipelines need are installed. None of them is loaded."""

from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, from_error
from pipo_cli.doctor.subject import Subject
from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Manifest
from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.structure import structure

__all__ = ["check_drivers"]


def check_drivers(subject: Subject) -> Iterator[Finding]:
    found = set()
    for stored in subject.pipelines:
        manifests = _manifests(structure(stored.plan.definition, Pipeline)) if stored.plan else ()
        for extra in dict.fromkeys(each.extra for each in manifests if each and each.extra):
            try:
                extra.require()
                found.add(extra.name)
            except PipoError as error:
                yield stored.at_its_next_start(from_error("driver_missing", error))
    if found:
        yield fine(f"found the drivers for {', '.join(sorted(found))}")


def _manifests(pipeline: Pipeline) -> Iterator[Manifest | None]:
    yield from (CATALOG.inputs.get(block.via) for block in pipeline.named_inputs.values())
    for node in pipeline.nodes.values():
        yield CATALOG.taps.get(node.tap or "") or CATALOG.transforms.get(node.transform or "")
    for destination in (pipeline.output, pipeline.dead_letter):
        yield CATALOG.outputs.get(destination.to) if destination else None
