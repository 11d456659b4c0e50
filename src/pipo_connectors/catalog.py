"""Every connector, by the name that a `.pipo` file uses for it.

A manifest is imported when it is first looked up, so a pipeline pays only for its own. Other
packages are asked only for a name that is not built in, or for a list of all.
"""

import functools
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast

import attrs

from pipo_connectors.manifest import Manifest, OutputManifest, TapManifest, TransformManifest
from pipo_connectors.packages import Packages

__all__ = ["BUILT_IN", "CATALOG", "Connectors"]

M = TypeVar("M", bound=Manifest)


@attrs.frozen(kw_only=True)
class Connectors:
    inputs: Mapping[str, Manifest]
    taps: Mapping[str, TapManifest]
    transforms: Mapping[str, TransformManifest]
    agents: Mapping[str, Manifest]
    outputs: Mapping[str, OutputManifest]


@attrs.frozen(kw_only=True)
class _Installed(Connectors):
    packages: Packages


class _Manifests(Mapping[str, M]):
    def __init__(self, **places: str) -> None:
        self._places = places

    def __getitem__(self, name: str) -> M:
        manifest: M = _load(self._places[name])
        return manifest

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class _Extended(Mapping[str, M]):
    """The built-in connectors of one role, and then those of other packages that can be used."""

    def __init__(self, role: str, built_in: Mapping[str, M], packages: Packages) -> None:
        self._role = role
        self._built_in = built_in
        self._packages = packages

    def __getitem__(self, name: str) -> M:
        if name in self._built_in:
            return self._built_in[name]
        return cast(M, self._packages.manifest(self._role, name))

    def __iter__(self) -> Iterator[str]:
        yield from self._built_in
        added = self._packages.names(self._role)
        yield from (name for name in added if name not in self._built_in and name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _extended(built_in: Connectors, packages: Packages) -> _Installed:
    return _Installed(
        inputs=_Extended("input", built_in.inputs, packages),
        taps=_Extended("tap", built_in.taps, packages),
        transforms=_Extended("transform", built_in.transforms, packages),
        agents=built_in.agents,
        outputs=_Extended("output", built_in.outputs, packages),
        packages=packages,
    )


@functools.cache
def _load(place: str) -> Any:
    return pkgutil.resolve_name(f"pipo_connectors.{place}")


BUILT_IN = Connectors(
    inputs=_Manifests(
        http="http_input.manifest:HTTP_INPUT",
        schedule="schedule.manifest:SCHEDULE",
        watch="watch.manifest:WATCH",
        push="push:PUSH",
        system="system.manifest:SYSTEM",
        telegram="telegram.manifest:TELEGRAM_INPUT",
        pipeline="pipeline.manifest:PIPELINE_INPUT",
        poll="poll.manifest:POLL",
        tail="tail.manifest:TAIL",
        command="command.manifest:COMMAND",
        crawl="crawl.manifest:CRAWL",
        websocket="websocket.manifest:WEBSOCKET",
        events="events.manifest:EVENTS",
        kafka="kafka.input_manifest:KAFKA_INPUT",
        mqtt="mqtt.manifest:MQTT_INPUT",
    ),
    taps=_Manifests(
        log="log:LOG",
        http="http_call.manifest:HTTP_TAP",
        file="file.manifest:FILE_TAP",
        emit="emit:EMIT",
        telegram="telegram.manifest:TELEGRAM_TAP",
        exec="exec.manifest:EXEC_TAP",
        email="email.manifest:EMAIL_TAP",
        sqlite="sqlite.manifest:SQLITE_TAP",
        postgres="postgres.manifest:POSTGRES_TAP",
        kafka="kafka.output_manifest:KAFKA_TAP",
        mqtt="mqtt.manifest:MQTT_TAP",
        s3="s3.manifest:S3_TAP",
    ),
    transforms=_Manifests(
        map="map:MAP",
        http="http_call.manifest:HTTP_TRANSFORM",
        exec="exec.manifest:EXEC_TRANSFORM",
        sqlite="sqlite.manifest:SQLITE_LOOKUP",
        postgres="postgres.manifest:POSTGRES_LOOKUP",
    ),
    agents=_Manifests(
        claude_api="agents.claude_api:CLAUDE_API",
        openai_api="agents.openai_api:OPENAI_API",
        claude_code="agents.command_line:CLAUDE_CODE",
        codex="agents.command_line:CODEX",
        pi="agents.command_line:PI",
        opencode="agents.command_line:OPENCODE",
    ),
    outputs=_Manifests(
        sqlite="sqlite.manifest:SQLITE",
        file="file.manifest:FILE",
        http="http_call.manifest:HTTP_OUTPUT",
        stdout="stdout:STDOUT",
        telegram="telegram.manifest:TELEGRAM_OUTPUT",
        pipeline="pipeline.manifest:PIPELINE_OUTPUT",
        email="email.manifest:EMAIL_OUTPUT",
        postgres="postgres.manifest:POSTGRES",
        kafka="kafka.output_manifest:KAFKA_OUTPUT",
        mqtt="mqtt.manifest:MQTT_OUTPUT",
        s3="s3.manifest:S3_OUTPUT",
    ),
)

CATALOG = _extended(BUILT_IN, Packages())
