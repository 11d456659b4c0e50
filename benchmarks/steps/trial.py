"""Move records through one job, and check all that comes out of it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import attrs

from benchmarks.connectors.streams import STREAMS
from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command, run_to_end
from benchmarks.intake.job import query
from benchmarks.intake.trial import DRAIN_LIMIT_S
from benchmarks.operating.workplace import Workplace, workplace
from benchmarks.steps.servers import WebSite, web_site, websocket
from pipo_runner.history.offline import answer_offline
from pipo_runner.home import Home

__all__ = ["EMIT", "Job", "Run", "time_job"]

EMIT = {"tap": "emit", "with": {"event": "record.seen", "detail": "${data}"}}
_TO_A_FILE = {"to": "file", "with": {"path": "out.jsonl"}}


@attrs.frozen
class Run:
    job: "Job"
    place: Workplace
    records: list[dict]
    site: WebSite
    socket_url: str

    def through(self, job: "Job", *, name: str = "intake", **lifetime: object) -> None:
        definition = {
            "pipo": 1,
            "name": name,
            "env": ["SITE", "SOCKET"],
            "lifetime": lifetime or {"max_packets": len(self.records)},
            "input": job.input,
            **job.more,
            **({"nodes": {"step": {"from": "input", **job.node}}} if job.node else {}),
            "output": {"from": job.read if job.node else "input", **job.output},
        }
        place = self.place
        (file := place.data / f"{name}.pipo").write_text(json.dumps(definition))
        variables = {"SITE": self.site.url, "SOCKET": self.socket_url}
        command = Command(
            [place.installed / "bin/pipo", "run", file, "--home", place.home], variables
        )
        run_to_end(command, folder=place.data, log=place.log, timeout=DRAIN_LIMIT_S)

    def make_table(self) -> None:
        with closing(sqlite3.connect(self.place.data / "known.db")) as connection, connection:
            connection.execute("create table records (n integer primary key, name text)")
            connection.executemany("insert into records values (:n, :name)", self.records)

    def make_files(self) -> None:
        (inbox := self.place.data / "inbox").mkdir()
        for record in self.records:
            (inbox / f"{record['n']}.json").write_text(json.dumps(record))

    def emit_elsewhere(self) -> None:
        self.through(self.job, ttl="200ms")  # a first start passes over what is already there
        self.through(Job("", node=EMIT, output={"to": "stdout"}), name="emitter")

    def written(self, name: str = "out.jsonl") -> Iterator[dict]:
        lines = (self.place.data / name).read_text().splitlines()
        return (json.loads(line)["data"] for line in lines)

    def logged(self) -> Iterator[dict]:
        lines = self.place.log.read_text().splitlines()
        return (json.loads(line[line.index("{") :]) for line in lines if line.endswith("}"))

    def rows(self) -> Iterator[dict]:
        rows = query(self.place.data / "rows.db", "select n, name from records")
        return ({"n": n, "name": name} for n, name in rows)

    def emitted(self) -> Iterator[dict]:
        home, args = Home(str(self.place.home)), {"after_seq": 0, "limit": 1000}
        while events := answer_offline(home, "intake", "events", args, {})["events"]:
            yield from (each["detail"] for each in events if each["type"] == "record.seen")
            args["after_seq"] = events[-1]["seq"]


@attrs.frozen
class Job:
    title: str
    input: dict = STREAMS["tail"]
    node: dict | None = None
    read: str = "step"  # by the output
    output: dict = _TO_A_FILE
    more: dict = attrs.Factory(dict)  # keys of the file
    share: float = 1  # of the records, so that a slow job takes no longer than the others
    prepare: Callable[[Run], None] = lambda run: None
    gives: Callable[[dict], dict | None] = lambda record: record
    arrived: Callable[[Run], Iterable[dict]] = Run.written
    tapped: Callable[[Run], Iterable[dict]] | None = None


def time_job(job: Job, *, records: int, data: Path) -> float:
    """Packets a second, from the first one's arrival until the last has settled."""
    sent = [{"n": n, "name": "Ada 123"} for n in range(max(2, round(records * job.share)))]
    with workplace(data) as place, web_site(sent) as site, websocket(sent) as socket_url:
        (place.data / "in.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in sent))
        (place.data / "any.json").write_text('{"type": "object"}')
        run = Run(job, place, sent, site, socket_url)
        job.prepare(run)
        run.through(job)
        _require_the_same(job.arrived(run), filter(None, map(job.gives, sent)))
        if job.tapped:
            _require_the_same(job.tapped(run), sent)
        [(ms,)] = query(place.journal, "select max(updated_at) - min(received_at) from units")
    return len(sent) / max(ms, 1) * 1000


def _require_the_same(found: Iterable[dict], expected: Iterable[dict]) -> None:
    try:
        have, want = (
            Counter(json.dumps(each, sort_keys=True) for each in side) for side in (found, expected)
        )
    except (OSError, LookupError, ValueError) as error:
        raise WrongResult(f"what it wrote cannot be read: {error!r}") from None
    if have != want:
        raise WrongResult(f"it lacks {[*want - have][:2]}, and has {[*have - want][:2]} too many")
