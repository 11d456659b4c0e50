"""The home that the calls work on: one pipeline with a history, and idle ones beside it."""

import http.client
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.agents.site import BIO, BODY, Site, empty_site, source_of
from benchmarks.harness.load import HOST
from benchmarks.intake.job import create_table, query, valid_body
from benchmarks.interfaces.calls import MAIN, Caller

__all__ = ["DESK", "PERSON", "Home", "Size", "open_home"]

PERSON = json.loads(BODY) | {"bio": "short"}
DESK = "desk"  # its packets wait for a person: for an ack, or if they are `stuck` to be resolved

_AGENTS_MAY = "  actions: [pause, resume, replay, push, ack, rerun, start, stop]\n"
_DESK = f"""\
pipo: 1
name: {DESK}
input: {{via: push}}
output:
  from: input
  to: stdout
  validate: [data != "stuck"]
  on_invalid: {{then: block}}
delivered: {{check: external, within: 1h}}
agent:
  control: true
{_AGENTS_MAY}"""
_IDLE = """\
pipo: 1
name: {name}
input: {{via: schedule, with: {{every: 1d}}}}
output: {{from: input, to: stdout}}
agent: {{control: true}}
"""


class Size(NamedTuple):
    pipelines: int  # at least 3
    packets: int  # every tenth is a dead letter
    nodes: int


class Home:
    def __init__(self, site: Site) -> None:
        self.site, self.size = site, Size(0, 0, 1)
        self.file = site.folder / MAIN / f"{MAIN}.pipo"
        self._edits = 0

    @contextmanager
    def caller(self) -> Iterator[Caller]:
        self.site.reconnect()
        with closing(http.client.HTTPConnection(HOST, self.site.port, timeout=120)) as connection:
            yield Caller(self.site, connection)

    def grow(self, size: Size) -> None:
        before, self.size = self.size, size._replace(nodes=1)  # which fills sooner
        names = [MAIN, DESK, *(f"idle{n}" for n in range(size.pipelines - 2))]
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(self._start, names[before.pipelines :]))
        self._apply()
        dead = valid_body(BIO, age=200)
        bodies = (BODY if n % 10 else dead for n in range(before.packets, size.packets))
        self.site.inlet(MAIN).post_all(bodies, connections=32)
        self.size = size
        self._apply()

    def draft(self, name: str = MAIN) -> str:
        """The main pipeline's text, different each time, so that no cache can answer for it."""
        self._edits += 1
        steps = ["input", *(f"f{n}" for n in range(1, self.size.nodes))]
        filters = "".join(
            f"  {step}:\n    from: {steps[n]}\n    filter: data.age > -{self._edits}.{n}\n"
            for n, step in enumerate(steps[1:])
        )
        source = source_of(name).replace("last 1000", "last 20") + _AGENTS_MAY
        source = source.replace(">= 18", f">= 17.{self._edits}1")
        return source.replace(
            "  shape:\n    from: input", f"{filters}  shape:\n    from: {steps[-1]}"
        )

    def edited(self) -> Path:
        self.file.write_text(self.draft())
        return self.file

    def count(self, state: str) -> int:
        """From the journal's rows, once all have settled."""
        moving = "select 1 from units where state not in ('delivered', 'dead_lettered') limit 1"
        self.site.wait(lambda: not self._query(MAIN, moving), "the packets to settle")
        return self._query(MAIN, "select count(*) from units where state = ?", state)[0][0]

    def newest(self, state: str) -> str:
        self.count(state)
        sql = "select id from units where state = ? order by rowid desc limit 1"
        return self._query(MAIN, sql, state)[0][0]

    def version(self) -> int:
        return self._query(MAIN, "select max(version) from versions")[0][0]

    def waiting(self, state: str) -> str:
        """A new packet at the desk, `blocked` or `verifying`."""
        data = "stuck" if state == "blocked" else "fine"
        packet = self.site.call("push", pipeline=DESK, data=data)[1]["packet_id"]
        sql = "select 1 from units where state = ? and id = ?"
        self.site.wait(lambda: self._query(DESK, sql, state, packet), f"a packet to be {state}")
        return packet

    def drafted(self) -> str:
        """Have an agent write the pipeline `drafted` anew, and give its hash."""
        written = {"pipeline": "drafted", "source": self.draft("drafted"), "reason": "measuring"}
        self.site.call("create_pipeline", **written)
        with self.caller() as call:
            return call.route("GET /api/approvals/<name>", name="drafted", gives={})["hash"]

    def _query(self, name: str, sql: str, *parameters: object) -> list[tuple]:
        return query(self.site.folder / f"home/pipelines/{name}/journal.db", sql, *parameters)

    def _start(self, name: str) -> None:
        (file := self.site.folder / name / f"{name}.pipo").parent.mkdir()
        if name == MAIN:
            create_table(self.edited().with_name("out.db"), keyed=True)
        else:
            file.write_text(_DESK if name == DESK else _IDLE.format(name=name))
        with self.caller() as call:
            call.route("POST /api/pipelines", file=str(file), gives={"state": "running"})

    def _apply(self) -> None:
        with self.caller() as call:
            call.command("apply", self.edited(), gives={"result": {"changed": True}})


@contextmanager
def open_home(data: Path) -> Iterator[Home]:
    with empty_site(data, scope="author") as site:
        yield Home(site)
