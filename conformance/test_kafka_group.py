"""Runners with separate homes share a topic and write to PostgreSQL, while they come and go."""

import json
import os
import shutil
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack

import pytest

from tests.support.process import PIPO
from tests.support.workspace import Workspace

PARTITIONS, ACCOUNTS, BACKLOG = 12, 96, 500

# Nothing here but the packet id is unique, so a record that came under two ids would show.
# The trigger notes what the database already held of the key at the moment of each insert.
TABLE = """
create table entries (
    packet_id text primary key, account text, seq int,
    arrival bigserial, latest_before int, writer text default current_setting('application_name')
);
create index on entries (account, seq);
create function witness() returns trigger language plpgsql as $$ begin
    perform pg_advisory_xact_lock_shared(hashtext(new.writer));
    perform pg_sleep(0.001);
    new.latest_before = (select max(seq) from entries where account = new.account);
    return new;
end $$;
create trigger witness before insert on entries for each row execute function witness();
"""


class Group:
    """The runners, and a sender that keeps a backlog in front of them for as long as it waits."""

    def __init__(self, root, kafka, postgres, stack):
        self.kafka, self.postgres = kafka, postgres
        self.topic = kafka.topic("entries", partitions=PARTITIONS)
        self.dead_letters = kafka.topic("entries.dlq")
        self.database = stack.enter_context(postgres.connect())
        self.database.execute(TABLE)
        self.runners, self.workspaces = {}, {}
        self.rounds, self.poison = 0, set()
        self._root, self._stack = root, stack

    def start(self, name):
        (self._root / name).mkdir()
        workspace = self.workspaces[name] = Workspace(self._root / name)
        session = "3s" if self.kafka.is_mock else "6s"
        to_topic = {"brokers": self.kafka.brokers, "topic": self.dead_letters}
        workspace.define(
            secrets={"database": "env:DATABASE_URL"},
            input=self.kafka.input(self.topic, session_timeout=session),
            nodes={
                "entry": {
                    "transform": "map",
                    "with": {"data": {"account": "${meta.record_key}", "seq": "${data.seq}"}},
                }
            },
            output={
                "to": "postgres",
                "with": {"url": "${secrets.database}", "table": "entries"},
                "on_error": {"rules": [{"when": "error.type == 'timeout'", "retry": "forever"}]},
            },
            dead_letter={"to": "kafka", "with": to_topic},
        )
        url = f"{self.postgres.url}?application_name={name}"
        with workspace.log_file.open("wb") as log:
            runner = self.runners[name] = subprocess.Popen(
                [PIPO, "run", workspace.file, "--home", workspace.home],
                stdout=log,
                stderr=log,
                env=os.environ | {"DATABASE_URL": url, "HOME": str(self._root / name)},
            )
        self._stack.callback(runner.wait, 60)
        self._stack.callback(runner.kill)

    def send_round(self):
        """The next entry of each account, and two records that can never be stored."""
        self.rounds += 1
        entry = json.dumps({"seq": self.rounds})
        records = [{"key": f"account-{n}", "value": entry} for n in range(ACCOUNTS)]
        undecodable = b"\xff\x00{" + str(self.rounds).encode()
        refused = b'{ "seq":  "round %d" }' % self.rounds
        for step, value in ((7, undecodable), (11, refused)):
            index = self.rounds * step % ACCOUNTS
            key, trace = f"account-{index}".encode(), b"\xfe%d" % self.rounds
            records.insert(index, {"key": key, "value": value, "headers": {"trace": trace}})
            self.poison.add((key, value, trace))
        self.kafka.produce(self.topic, records)

    def wait(self, what, condition, *, sending=True):
        deadline = time.monotonic() + 120
        while not condition():
            logs = "".join(f"\n--- {n}\n{w.log()[-3000:]}" for n, w in self.workspaces.items())
            assert all(runner.poll() is None for runner in self.runners.values()), logs
            assert time.monotonic() < deadline, f"gave up waiting until {what}{logs}"
            while sending and self.unwritten() < BACKLOG:
                self.send_round()
            time.sleep(0.05)

    def one(self, query, *params):
        return self.database.execute(query, params).fetchone()[0]

    def unwritten(self):
        return self.rounds * ACCOUNTS - self.one("select count(*) from entries")

    def written_by(self, name):
        return self.one("select count(*) from entries where writer = %s", name)

    def last_writers(self):
        """For each account."""
        query = "select distinct on (account) writer from entries order by account, arrival desc"
        return [writer for (writer,) in self.database.execute(query)]

    def is_shared_by(self, *names):
        writers = self.last_writers()
        return len(writers) == ACCOUNTS and set(writers) == set(names)

    def uncommitted(self):
        offsets = self.kafka.committed(self.topic, self.topic)
        return self.rounds * ACCOUNTS + len(self.poison) - sum(each or 0 for each in offsets)


@pytest.fixture
def group(tmp_path, kafka, postgres):
    with ExitStack() as stack:
        yield Group(tmp_path, kafka, postgres, stack)


def kill_in_mid_write(group, name):
    waiting = (
        "select count(*) from pg_stat_activity where application_name = %s and wait_event = %s"
    )
    group.one("select pg_advisory_lock(hashtext(%s))", name)
    group.send_round()
    group.wait("a write is held up", lambda: group.one(waiting, name, "advisory"))
    runner, workspace = group.runners.pop(name), group.workspaces[name]
    runner.kill()
    runner.wait(60)
    assert group.unwritten()
    assert set(workspace.states()) - {"delivered", "dead_lettered", "rejected"}
    shutil.rmtree(workspace.home)
    group.one("select pg_advisory_unlock(hashtext(%s))", name)


@pytest.mark.timeout(600)
def test_a_group_loses_a_machine_and_gains_one_and_stores_every_record_once_in_order(group):
    for name in "abc":
        group.start(name)
    group.wait("three runners write", lambda: group.is_shared_by(*"abc"))
    kill_in_mid_write(group, "b")
    group.wait("two have taken over", lambda: group.is_shared_by(*"ac"))
    group.start("d")
    group.wait("the new one writes", lambda: group.is_shared_by(*"acd"))
    group.wait("all is committed", lambda: not group.uncommitted(), sending=False)
    for runner in group.runners.values():
        runner.terminate()
    assert [runner.wait(60) for runner in group.runners.values()] == [0, 0, 0]

    rows = group.postgres.sql("select account, seq, latest_before from entries order by arrival")
    by_account = defaultdict(list)
    for account, *entry in rows:
        by_account[account].append(tuple(entry))
    in_order = [(seq, seq - 1 or None) for seq in range(1, group.rounds + 1)]
    assert by_account == {f"account-{n}": in_order for n in range(ACCOUNTS)}
    assert all(group.written_by(name) for name in "abcd")

    source = {(str(m.partition()), str(m.offset())): m for m in group.kafka.read(group.topic)}
    letters = set()
    for letter in group.kafka.read(group.dead_letters):
        headers = dict(letter.headers())
        place = (headers[f"pipo.dlq.source.{each}"].decode() for each in ("partition", "offset"))
        assert source[tuple(place)].value() == letter.value()
        letters.add((letter.key(), letter.value(), headers["trace"]))
    assert letters == group.poison
