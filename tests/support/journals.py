"""A journal that a test fills row by row, for ages and sizes that a runner would take days over."""

import json
import os
import sqlite3
from contextlib import contextmanager

from pipo_runner.journal.opening import open_for_writing

DAY = 86_400_000
T0 = 1_800_000_000_000


def compact(value):
    return None if value is None else json.dumps(value, separators=(",", ":"))


class MadeJournal:
    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = str(path)
        self.db = open_for_writing(self.path)
        self.db.execute("pragma synchronous = off")
        self._seq = 1
        self._numbers = {}

    def packet(self, state="delivered", *, at=T0, data=None, events=(), **columns):
        """A packet that arrived, and then reached this state. Gives its id."""
        id = f"{len(self._numbers) + 1:026}"
        self.unit(id, state, at=at, data=data, events=events, **columns)
        return id

    def unit(self, id, state, *, at=T0, data=None, events=(), parent=None, **columns):
        kind = "letter" if ":$" in id else "copy" if ":" in id else "packet"
        self._numbers[id] = number = len(self._numbers) + 1
        row = {
            **dict.fromkeys(("hops", "attempts", "wake_at", "acked"), 0),
            **dict.fromkeys(("received_at", "step_at", "updated_at"), at),
            "number": number,
            "id": id,
            "kind": kind,
            "parent": self._numbers.get(parent),
            "version": 1,
            "input": "input",
            "trigger": "http",
            "source": "test",
            "state": "accepted",
            "cursor": "$output",
        }
        marks = ",".join("?" * len(row))
        self.db.execute(f"insert into units ({','.join(row)}) values ({marks})", [*row.values()])
        first = {"packet": "packet.accepted", "copy": "packet.branched"}.get(kind)
        self.step(id, [(first or "dead_letter.queued", "input", None, None)], at, [(0, data)])
        self.move(id, state, at=at, events=events, **columns)

    def move(self, id, state, *, at, events=(), payloads=None, **columns):
        columns = {name: compact(value) for name, value in columns.items()}
        columns |= {"state": state, "updated_at": at}
        settings = ",".join(f"{name} = ?" for name in columns)
        self.db.execute(f"update units set {settings} where id = ?", [*columns.values(), id])
        self.step(id, events or [(f"packet.{state}", "$output", None, None)], at, payloads)

    def step(self, id, events, at=T0, payloads=None):
        row = (self._seq, self._numbers.get(id), at, compact(events), compact(payloads))
        self.db.execute("insert into steps values (?, ?, ?, ?, ?)", row)
        self._seq += len(events)

    @contextmanager
    def at_once(self):
        with self.db:
            self.db.execute("begin")
            yield

    def column(self, sql):
        return [row[0] for row in self.db.execute(sql)]

    def ids(self):
        return self.column("select id from units order by number")

    def ids_with_data(self):
        having = "select unit from steps where payloads is not null"
        return self.column(f"select id from units where number in ({having}) order by number")

    def size(self):
        return sum(os.path.getsize(self.path + end) for end in ("", "-wal"))

    @contextmanager
    def being_read(self):
        reader = sqlite3.connect(self.path, isolation_level=None)
        reader.executescript("begin; select count(*) from units")
        yield
        reader.close()
