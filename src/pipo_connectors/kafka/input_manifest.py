"""The settings of the `kafka` input."""

from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.kafka.connection import (
    KAFKA_EXTRA,
    Connection,
    connection_grants,
    connection_problems,
    topic_problems,
)
from pipo_connectors.manifest import Manifest
from pipo_connectors.setting_types import Text
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration, Limits
from pipo_lang.values.times import duration_ms

__all__ = ["KAFKA_INPUT", "KafkaInputSettings", "Parse", "input_problems"]

Parse = Literal["json", "text", "auto", "bytes"]

_SESSIONS_MS = range(1_000, 3_600_001)


@attrs.frozen(kw_only=True)
class KafkaInputSettings(Connection):
    """Read topics as a member of a consumer group. An offset is committed once it has settled."""

    topics: Annotated[list[str], "The topics, which must exist.", Limits(minItems=1)]
    group: Annotated[Text, "The consumer group. Runners in one group share the partitions."]
    from_: Annotated[
        Literal["start", "end"], "Where the group begins in a topic that is new to it."
    ] = "start"
    parse: Annotated[
        Parse, "How a value is read. `auto` is JSON if it parses, else text, else `bytes`."
    ] = "json"
    session_timeout: Annotated[
        Duration, "How long a runner that has died keeps its partitions."
    ] = "45s"


def input_problems(settings: KafkaInputSettings, *, is_rendered: bool = False) -> Iterator[Problem]:
    yield from connection_problems(settings)
    for index, topic in enumerate(settings.topics):
        if is_rendered or "${" not in topic:
            yield from topic_problems(topic, "topics", index)
    session = settings.session_timeout
    if "${" not in session and duration_ms(session) not in _SESSIONS_MS:
        yield Problem(
            code="P002",
            message="'session_timeout' is not between 1s and 1h",
            hint="most clusters allow 6s to 30m",
            path=("session_timeout",),
        )


KAFKA_INPUT = Manifest(
    settings=KafkaInputSettings,
    starter={"brokers": ["example.invalid:9092"], "topics": ["<id>"], "group": "pipo-<id>"},
    problems=input_problems,
    grants=connection_grants,
    implementation="pipo_connectors.kafka.input:KafkaInput",
    extra=KAFKA_EXTRA,
    is_partitioned=True,
)
