"""List and read resources. Those of a pipeline come only through the agent's `Reach`."""

import functools
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Protocol

import trio

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json
from pipo_lang.wording import clipped
from pipo_mcp.resources.manual import pages
from pipo_mcp.resources.schemas import SCHEMA, schemas
from pipo_mcp.resources.shapes import Content, Resource, Shelved, Template

__all__ = ["TEMPLATES", "listed", "read"]

_YAML = "application/yaml"
_OF_A_PIPELINE = re.compile(
    r"pipo://pipelines/(?P<name>[\w-]+)/(?P<part>source|versions(?:/(?P<n>[1-9]\d{0,8}))?)", re.A
)

_SOURCE = Template(
    uri_template="pipo://pipelines/{name}/source",
    name="pipeline source",
    description="The .pipo text of the version in force.",
    mime_type=_YAML,
)
_VERSIONS = Template(
    uri_template="pipo://pipelines/{name}/versions",
    name="pipeline versions",
    description="Every version with its author and reason, newest first.",
    mime_type="application/json",
)
TEMPLATES = (
    _SOURCE,
    _VERSIONS,
    Template(
        uri_template="pipo://pipelines/{name}/versions/{version}",
        name="pipeline version",
        description="The .pipo text of one version.",
        mime_type=_YAML,
    ),
    Template(
        uri_template="pipo://connectors/{kind}/{name}",
        name="connector schema",
        description="The JSON Schema of a connector's `with:` block. "
        "The kind is input, tap, transform, agent, output or check.",
        mime_type=SCHEMA,
    ),
)


class Reads(Protocol):
    async def pipelines(self) -> list[str]: ...

    async def read(self, pipeline: str, op: str, args: dict[str, Value], /) -> Value: ...


async def listed(reach: Reads) -> list[Resource]:
    resources = [each.resource for each in (await trio.to_thread.run_sync(_shelf)).values()]
    for name in await reach.pipelines():
        resources += [_of_pipeline(name, template) for template in (_SOURCE, _VERSIONS)]
    return resources


async def read(reach: Reads, uri: str) -> Content:
    """Raises `PipoError`: `not_found`, or whatever `reach` refuses with."""
    if found := _OF_A_PIPELINE.fullmatch(uri):
        return await _from_pipeline(reach, found["name"], found["part"], found["n"])
    if shelved := (await trio.to_thread.run_sync(_shelf)).get(uri):
        return Content(await trio.to_thread.run_sync(shelved.text), shelved.resource.mime_type)
    raise PipoError(
        "not_found",
        f"there is no resource {clipped(uri, 200)}",
        hint="resources/list gives every URI; the manual begins at pipo://docs/spec.md",
    )


async def _from_pipeline(reach: Reads, name: str, part: str, number: str | None) -> Content:
    if number:
        version = int(number)
    else:
        versions = await reach.read(name, "versions", {})
        if part == "versions":
            return Content(write_json(versions), _VERSIONS.mime_type)
        version = versions["current"] or versions["latest"] or 1
    return Content((await reach.read(name, "version", {"version": version}))["definition"], _YAML)


def _of_pipeline(name: str, template: Template) -> Resource:
    uri = template.uri_template.format(name=name)
    return Resource(
        uri=uri,
        name=uri.removeprefix("pipo://"),
        description=template.description,
        mime_type=template.mime_type,
    )


@functools.cache
def _shelf() -> Mapping[str, Shelved]:
    return MappingProxyType({each.resource.uri: each for each in (*pages(), *schemas())})
