"""One runner drains a Kafka backlog through a `map`, under default settings."""

from pathlib import Path

from benchmarks.connectors.streams import Moved, move_records
from benchmarks.operating.workplace import workplace
from benchmarks.systems.backlog import Backlog, fill, require_each_in_order, roomy_topic
from tests.support.kafka import running_kafka
from tests.support.postgres import Postgres

__all__ = ["drain_into_kafka", "drain_into_postgres"]

_SHAPE = {
    "n": "${data.n}",
    "name": "${trim(data.name)}",
    "age": "${data.age}",
    "bio": "${data.bio}",
    "adult": "${data.age >= 18}",
}
_TABLE = """
    create table people (
        n bigint primary key, name text, age integer, bio text, adult boolean,
        record_key text, arrival bigserial
    )
"""


def drain_into_kafka(*, records: int, data: Path) -> Moved:
    with running_kafka() as kafka:
        backlog, topic = fill(kafka, records), roomy_topic(kafka, records)
        output = {"to": "kafka", "with": {"brokers": kafka.brokers, "topic": topic}}
        moved = _drain(backlog, output, data)
        backlog.require_copied_to(topic)
    return moved


def drain_into_postgres(server: Postgres, *, records: int, data: Path) -> Moved:
    database = server.new_database()
    database.sql(_TABLE)
    columns = {name: f"${{data.{name}}}" for name in _SHAPE} | {"record_key": "${meta.record_key}"}
    settings = {"url": database.url, "table": "people", "key": "n", "columns": columns}
    with running_kafka() as kafka:
        moved = _drain(fill(kafka, records), {"to": "postgres", "with": settings}, data)
    rows = database.sql(f"select record_key, {', '.join(_SHAPE)} from people order by arrival")
    require_each_in_order(
        ((key, dict(zip(_SHAPE, row, strict=True))) for key, *row in rows), records
    )
    return moved


def _drain(backlog: Backlog, output: dict, data: Path) -> Moved:
    reading = {"brokers": backlog.kafka.brokers, "topics": [backlog.topic], "group": backlog.topic}
    keys = {
        "input": {"via": "kafka", "with": reading},
        "nodes": {"shape": {"from": "input", "transform": "map", "with": {"data": _SHAPE}}},
        "output": {"from": "shape", **output},
    }
    with workplace(data) as place:
        moved = move_records(place, backlog.records, keys, None)
        backlog.require_committed()
    return moved
