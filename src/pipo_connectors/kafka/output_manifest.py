"""The settings of the `kafka` output and tap."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.guards.contents import requiring
from pipo_connectors.guards.headers import compile_headers
from pipo_connectors.kafka.connection import (
    KAFKA_EXTRA,
    Connection,
    connection_grants,
    connection_problems,
    topic_problems,
)
from pipo_connectors.manifest import Grant, OutputManifest, TapManifest
from pipo_connectors.outputs import Write
from pipo_connectors.setting_types import Text
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Size
from pipo_lang.templates import compile_fields, compile_template
from pipo_lang.templates.rendering import Compiler
from pipo_lang.values import Value, as_text, duration_ms

__all__ = ["KAFKA_OUTPUT", "KAFKA_TAP", "ProducerSettings", "target_problems"]

_TIMEOUTS_MS = range(100, 15 * 60_000 + 1)


@attrs.frozen(kw_only=True)
class ProducerSettings(Connection):
    """Write a record to a Kafka topic for each packet, at least once."""

    topic: Annotated[Text, "The topic. It must exist."]
    key: Annotated[
        Any, "Decides the partition. Default: a Kafka packet's own key, else the packet id."
    ] = None
    value: Annotated[
        Any, "Text as it is, null as a tombstone, anything else as JSON. Default: the data."
    ] = None
    headers: Annotated[
        dict[str, str] | None, "Record headers. For dead letters, in place of `pipo.dlq.*`."
    ] = None
    compression: Annotated[
        Literal["none", "gzip", "snappy", "lz4", "zstd"], "How batches are compressed."
    ] = "none"
    max_size: Annotated[
        Size | None, "The largest record. Default: 1MiB, and for dead letters no limit."
    ] = None
    timeout: Annotated[Duration, "How long one attempt waits for the cluster."] = "30s"


def _problems(settings: ProducerSettings) -> Iterator[Problem]:
    yield from connection_problems(settings)
    if "${" not in settings.topic:
        yield from target_problems(settings.topic)
    if duration_ms(settings.timeout) not in _TIMEOUTS_MS:
        message, hint = "timeout must be from 100ms to 15m", "to wait longer, retry with on_error"
        yield Problem(code="P002", message=message, hint=hint, path=("timeout",))


def target_problems(topic: str) -> Iterator[Problem]:
    yield from topic_problems(topic, "topic")
    if topic.startswith("__"):
        message = "a topic whose name begins with __ is the cluster's own"
        yield Problem(code="P002", message=message, hint="choose another", path=("topic",))


def _grants(settings: ProducerSettings) -> list[Grant]:
    return [
        Grant("server", f"{each.target}/{settings.topic}") if each.kind == "server" else each
        for each in connection_grants(settings)
    ]


def _compile(block: dict[str, Value], parse: Parse, *, headers: Compiler) -> Compiled:
    # The rest is read once at start, and holds credentials that a dry run need not show.
    block = {name: block[name] for name in ("topic", "key", "value", "headers") if name in block}
    render = compile_fields(block, parse, {"headers": headers})
    for name in block:
        render = requiring(name, block, render)

    def render_with_a_topic(scope: Scope) -> Value:
        settings = render(scope)
        topic = as_text(settings["topic"])
        for problem in target_problems(topic):
            raise StepError("breach", problem.message, hint=problem.hint)
        return settings | {"topic": topic}

    return render_with_a_topic if "${" in block["topic"] else render


def _headers_or_a_letters(headers: dict[str, str], parse: Parse) -> Compiled:
    """A letter that was refused would hold its partition for ever, so its headers are escaped."""
    guarded, plain = compile_headers(headers, parse), compile_template(headers, parse)

    def render(scope: Scope) -> Value:
        return plain(scope) if scope["meta"]["node"] == "dead_letter" else guarded(scope)

    return render


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    # One target for all topics, or a lane that alternates between two would go one at a time.
    return Write(unit_id, "kafka", data)


_SHARED: dict[str, Any] = {
    "settings": ProducerSettings,
    "starter": {"brokers": ["kafka.example.invalid:9092"], "topic": "<id>"},
    "problems": _problems,
    "grants": _grants,
    "extra": KAFKA_EXTRA,
    "prepare": _prepare,
}

KAFKA_TAP = TapManifest(
    **_SHARED,
    compile=partial(_compile, headers=compile_headers),
    implementation="pipo_connectors.kafka.tap:tap",
)
KAFKA_OUTPUT = OutputManifest(
    **_SHARED,
    compile=partial(_compile, headers=_headers_or_a_letters),
    overwrites=lambda block: True,  # compaction, or any reader, may keep only a key's last record
    batches=True,
    takes_meta=True,
    implementation="pipo_connectors.kafka.output:KafkaOutput",
)
