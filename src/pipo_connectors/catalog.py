"""Every built-in connector, by the name that a `.pipo` file uses for it.

A manifest is imported when it is first looked up, so a pipeline pays only for its own.
"""

import functools
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import attrs

from pipo_connectors.manifest import Manifest, OutputManifest, TapManifest, TransformManifest

__all__ = ["CATALOG", "Connectors"]

M = TypeVar("M", bound=Manifest)


@attrs.frozen(kw_only=True)
class Connectors:
    inputs: Mapping[str, Manifest]
    taps: Mapping[str, TapManifest]
    transforms: Mapping[str, TransformManifest]
    agents: Mapping[str, Manifest]
    outputs: Mapping[str, OutputManifest]


class _Manifests(Mapping[str, M]):
    def __init__(self, **places: str) -> None:
        self._places = places

    def __getitem__(self, name: str) -> M:
        manifest: M = _load(self._places[name])
        return manifest

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@functools.cache
def _load(place: str) -> Any:
    return pkgutil.resolve_name(f"pipo_connectors.{place}")


CATALOG = Connectors(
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
    ),
    taps=_Manifests(
        log="log:LOG",
        http="http_call.manifest:HTTP_TAP",
        file="file.manifest:FILE_TAP",
        emit="emit:EMIT",
        telegram="telegram.manifest:TELEGRAM_TAP",
        exec="exec.manifest:EXEC_TAP",
        email="email.manifest:EMAIL_TAP",
        kafka="kafka.output_manifest:KAFKA_TAP",
    ),
    transforms=_Manifests(
        map="map:MAP",
        http="http_call.manifest:HTTP_TRANSFORM",
        exec="exec.manifest:EXEC_TRANSFORM",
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
        kafka="kafka.output_manifest:KAFKA_OUTPUT",
    ),
)
