"""Move records from an input to an output, in a pipeline that ends once it has them all."""

import json
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.load import Endpoint
from benchmarks.harness.memory import MemoryWatch
from benchmarks.harness.processes import Command, running
from benchmarks.intake.job import query
from benchmarks.intake.trial import DRAIN_LIMIT_S, START_LIMIT_S
from benchmarks.operating.workplace import Workplace, workplace

__all__ = ["STREAMS", "Moved", "move_records", "pipo_run", "time_http_output", "time_stream"]

STREAMS = {
    "tail": {"via": "tail", "with": {"path": "in.jsonl", "from": "start", "parse": "json"}},
    "command": {
        "via": "command",
        "with": {"command": "cat", "args": ["in.jsonl"], "parse": "json", "restart": "never"},
    },
    "ndjson": {"via": "http", "format": "ndjson"},
    "read: rows": {"via": "watch", "with": {"path": "in.csv", "read": "rows", "backfill": True}},
}
_LINES_A_REQUEST = 1000


class Moved(NamedTuple):
    per_second: float  # from the first packet's arrival to the last one's delivery
    peak_mb: float


def time_stream(name: str, *, records: int, data: Path) -> Moved:
    with workplace(data) as place:
        lines = _write_records(place, records)
        feed = (lambda watch: _post(place, lines, watch)) if name == "ndjson" else None
        output = {"to": "file", "with": {"path": "out.jsonl"}}
        moved = move_records(place, records, {"input": STREAMS[name], "output": output}, feed)
        with (place.data / "out.jsonl").open() as written:
            _require_each_once((json.loads(line)["data"] for line in written), records)
    return moved


def time_http_output(concurrency: int, *, records: int, data: Path) -> float:
    with workplace(data) as place:
        _write_records(place, records)
        place.sink.open()
        output = {"to": "http", "with": {"url": f"http://127.0.0.1:{place.sink.port}/"}}
        keys = {"concurrency": concurrency, "input": STREAMS["tail"], "output": output}
        moved = move_records(place, records, keys, None)
        _require_each_once(map(json.loads, place.sink.bodies), records)
    return moved.per_second


def pipo_run(place: Workplace, keys: dict) -> Command:
    definition = {
        "pipo": 1,
        "name": "intake",
        **keys,
        "output": {"from": "input", **keys["output"]},
    }
    (file := place.data / "stream.pipo").write_text(json.dumps(definition))
    flags = ["--listen", place.port, "--home", place.home]
    return Command([place.installed / "bin/pipo", "run", file, *flags])


def move_records(place: Workplace, records: int, keys: dict, feed: Callable | None) -> Moved:
    command = pipo_run(place, keys | {"lifetime": {"max_packets": records}})
    with running(command, folder=place.data, log=place.log) as process:
        memory, deadline = MemoryWatch([process.pid]), time.monotonic() + DRAIN_LIMIT_S
        if feed:
            feed(memory.sample)
        while process.poll() is None and time.monotonic() < deadline:
            memory.sample()
            time.sleep(0.1)
    if process.returncode != 0:
        raise WrongResult(f"it exited with {process.returncode}")
    sql = "select count(*), max(updated_at) - min(received_at) from units where state = 'delivered'"
    [(delivered, ms)] = query(place.journal, sql)
    if delivered != records:
        raise WrongResult(f"{delivered:,} of {records:,} were delivered")
    return Moved(records / ms * 1000, memory.peak_mb)


def _write_records(place: Workplace, records: int) -> list[str]:
    lines = [f'{{"n":"{n}","name":"Ada 123","bio":"mathematician"}}\n' for n in range(records)]
    (place.data / "in.jsonl").write_text("".join(lines))
    rows = (f"{n},Ada 123,mathematician\n" for n in range(records))
    (place.data / "in.csv").write_text("".join(["n,name,bio\n", *rows]))
    return lines


def _post(place: Workplace, lines: Iterable[str], watch: Callable[[], object]) -> None:
    endpoint, unsent = Endpoint(place.port, "/in/intake"), iter(lines)
    while body := "".join(islice(unsent, _LINES_A_REQUEST)).encode():
        deadline = time.monotonic() + START_LIMIT_S
        while (status := endpoint.post(body)) != 202:  # not yet up, or its buffer is full
            if status not in (None, 503) or time.monotonic() > deadline:
                raise WrongResult(f"a request was answered with {status}")
            time.sleep(0.01)
        watch()


def _require_each_once(arrived: Iterable[dict], records: int) -> None:
    numbers = []
    for record in arrived:
        if record != {"n": record.get("n"), "name": "Ada 123", "bio": "mathematician"}:
            raise WrongResult(f"a record arrived as {record}")
        numbers.append(int(record["n"]))
    if sorted(numbers) != list(range(records)):
        raise WrongResult(f"{len(numbers):,} records arrived, not each of {records:,} once")
