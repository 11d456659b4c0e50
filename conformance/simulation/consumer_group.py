"""Seeded runs of machines that share a partitioned log, through revokes, crashes and lost homes.

Packets here come and go from the journals, so this judges from the outside only: by what the
broker is asked to commit, and by what reaches the output and the sink.
"""

import shutil
from collections import Counter, defaultdict
from random import Random

import trio

from conformance.simulation.history import require
from pipo_connectors.failures import StepError
from pipo_lang.errors import PipoError
from pipo_runner.journal.store import JournalUnavailable
from pipo_runner.operations.handling import perform
from tests.support.broker import TOPIC, Broker, as_stored
from tests.support.virtual import URL, Endpoint, LockstepThreads, virtual_setting
from tests.support.workspace import Workspace

_PARTITIONS, _RECORDS = 3, 60
_FATES = ("good",) * 12 + ("filtered", "invalid", "undecodable", "poison", "flaky")
_TROUBLE_S, _HEALING_S = 6, 300


class _SlowThreads(LockstepThreads):
    """Time passes on both sides of a job, so a crash can fall just before or after any."""

    def __init__(self, chance):
        super().__init__()
        self._chance = chance

    async def run(self, job, *arguments, abandon=False):
        await trio.sleep(self._chance.choice([0, 0.001, 0.02, 0.1]))
        result = await super().run(job, *arguments, abandon=abandon)
        await trio.sleep(self._chance.choice([0, 0.001, 0.05]))
        return result


class Group:
    def __init__(self, seed, root, patch):
        self.features, self.violations = set(), []
        self._chance = chance = Random(seed)
        self._broker = broker = Broker(_PARTITIONS).plug_in(patch)
        broker.before_write, broker.before_commit = self._writing, self._committing
        broker.is_dead = lambda name: name in self._dead
        self._is_keyed, self._fans_out, self._calls = (chance.random() < 0.4 for _ in range(3))
        self._names = ["one", "two"][: chance.choice([1, 2, 2])]
        self._upserts = seed % 2 == 1
        broker.loses_commits = lambda: seed % 4 != 0 and self._fails(0.95)
        self._spaces = {name: self._workspace(root / name, name) for name in self._names}
        self._runners, self._scopes, self._dead = {}, {}, set()
        self._records = []  # (the record, its data), in order
        self._done = defaultdict(set)  # the keys that were written, by number
        self._ids, self._last_written = {}, {}
        self._is_healed = False

    async def run(self):
        broker = self._broker
        async with trio.open_nursery() as nursery:
            for name in self._names:
                nursery.start_soon(self._machine, name)
            nursery.start_soon(self._produce)
            with trio.move_on_after(_TROUBLE_S):
                await self._make_trouble()
            self._is_healed = True
            broker.wanted = {each: self._chance.choice(self._names) for each in broker.wanted}
            for _ in range(_HEALING_S):
                await trio.sleep(1)
                for name in list(self._runners):
                    await self._ask(name, "resume")
                if broker.offsets == [*map(broker.end, broker.logs)]:
                    break
            require(broker.offsets == [*map(broker.end, broker.logs)], "every record settles")
            await trio.sleep(15)
            self._judge_the_end()
            self._dead |= {*self._names}
            nursery.cancel_scope.cancel()

    def _workspace(self, root, name):
        root.mkdir()
        own, chance = {"with": {"member": name}}, self._chance
        call = {"tap": "http", "with": {"url": URL}}
        nodes = {"call": call} if self._calls else {}
        written = {"member": name, "mode": "upsert" if self._upserts else "append"}
        output = {"to": "broker", "with": written, "validate": ['data.fate != "poison"']}
        if self._fans_out:
            shape = {"from": "input", "transform": "map", "with": {"data": "${data}"}}
            nodes = {"a": {"from": "input", **call} if self._calls else shape, "b": shape}
            output["from"] = ["a", "b"]
        if chance.random() < 0.3:
            output["batch"] = {"size": 5, "within": "200ms"}
        return Workspace(root).define(
            input={
                "via": "broker",
                **own,
                "filter": 'data.fate != "filtered"',
                "validate": ['data.fate != "invalid"'],
            },
            nodes=nodes,
            output=output,
            errors={"retry": "forever", "delay": "300ms"},
            dead_letter={"to": "broker", **own},
            buffer={"max": chance.choice([4, 20, 1000])},
            **({"order_by": "[meta.partition, data.key]"} if self._is_keyed else {}),
        )

    async def _produce(self):
        chance = self._chance
        for n in range(_RECORDS):
            data = {"n": n, "key": chance.randrange(3), "fate": chance.choice(_FATES)}
            record = self._broker.add(
                b"\xff\x00%d" % n if data["fate"] == "undecodable" else data,
                chance.randrange(_PARTITIONS),
                key=b"\xfe%d" % n,
                headers=[("trace", bytes([n, 255])), ("empty", None)],
                timestamp=chance.choice([None, 5, 2**47]),
                gap=chance.choice([0, 0, 0, 3]),
            )
            self._records.append((record, data))
            await trio.sleep(chance.choice([0, 0, 0, 0.25]))

    async def _machine(self, name):
        space, chance = self._spaces[name], self._chance
        endpoint = Endpoint(lambda seen: 500 if self._fails(0.1) else 200, takes=0.1)
        while True:
            setting = virtual_setting(endpoint) | {"threads": _SlowThreads(chance), "listen": None}
            self._dead.discard(name)
            with space.assembled(**setting) as runner, trio.CancelScope() as self._scopes[name]:
                self._fail_commits(runner)
                async with trio.open_nursery() as life:
                    await life.start(runner.run)
                    self._runners[name] = runner
            self._runners.pop(name, None)
            if name in self._dead and chance.random() < 0.4:
                shutil.rmtree(space.home)
                self.features.add("lost home")
            await trio.sleep(chance.choice([0, 0.3]))

    def _fail_commits(self, runner):
        journal = runner._parts.journal
        real = journal.commit

        def commit(*what):
            if runner.state != "starting" and self._fails(0.03):
                self.features.add("failed commit")
                raise JournalUnavailable("unavailable", "made to fail", hint="wait")
            real(*what)

        journal.commit = commit

    async def _make_trouble(self):
        chance, wanted = self._chance, self._broker.wanted
        while True:
            await trio.sleep(chance.random() * 0.5)
            name = chance.choice(self._names)
            what = chance.choice(["revoke"] * 5 + ["crash", "drain", "pause", "resume", "resume"])
            self.features.add(what)
            if what == "revoke":
                wanted[chance.choice([*wanted])] = chance.choice([*self._names, *self._names, None])
            elif what == "crash":
                self._dead.add(name)
                self._scopes[name].cancel()
            elif what == "drain" and name in self._runners:
                self._runners[name].drain()
            elif what != "drain":
                await self._ask(name, what)

    async def _ask(self, name, operation):
        with trio.move_on_after(1):
            try:
                if runner := self._runners.get(name):
                    await perform(runner.handlers, operation, {})
            except PipoError:
                pass

    def _fails(self, share):
        return not self._is_healed and self._chance.random() < share

    def _writing(self, member, writes):
        is_flaky = any(not w.is_letter and w.record["fate"] == "flaky" for w in writes)
        if self._fails(0.5 if is_flaky or writes[0].is_letter else 0.05):
            raise StepError("connection", "made to fail", hint="wait")
        if len(writes) > 1:
            self.features.add("group write")
        self.violations += filter(None, (self._fault_in(member, write) for write in writes))

    def _fault_in(self, member, write):
        """Not raised here, where the runner would take it for a failed write."""
        if write.is_letter and not write.original:
            return "a letter has its record's bytes"
        n = int(write.original.key[1:]) if write.is_letter else write.record["n"]
        record, data = self._records[n]
        self._done[n].add(write.key)
        if self._broker.holders.get((TOPIC, record.partition)) != member:
            return "only its holder writes a partition"
        if self._ids.setdefault(n, write.key[:26]) != write.key[:26]:
            return "a record has one id"
        if write.is_letter:
            return None if as_stored(write.original) == record else "a letter is exact"
        lane = self._lane_of(n)
        self._last_written[lane] = n
        earlier = (m for m in range(n) if self._lane_of(m) == lane)
        if not all(self._is_done(m) for m in earlier):
            return "a lane keeps its order"
        return None if data["fate"] in ("good", "flaky") else "only good records are written"

    def _committing(self, partition, offset):
        require(not self.violations, next(iter(self.violations), ""))
        for n, (record, _) in enumerate(self._records):
            if (TOPIC, record.partition) == partition and record.offset < offset:
                require(self._is_done(n), "no committed offset passes an unsettled record")

    def _is_done(self, n):
        fate = self._records[n][1]["fate"]
        copies = 2 if self._fans_out and fate in ("good", "flaky", "poison") else 1
        return fate == "filtered" or len(self._done[n]) >= copies

    def _lane_of(self, n):
        record, data = self._records[n]
        has_a_key = self._is_keyed and data["fate"] not in ("invalid", "undecodable")
        return record.partition, data["key"] if has_a_key else None

    def _judge_the_end(self):
        require(not self.violations, next(iter(self.violations), ""))
        good = (n for n, (_, data) in enumerate(self._records) if data["fate"] in ("good", "flaky"))
        if self._upserts or len(self._names) == 1:  # else one may skip what the other repeated
            newest = {self._lane_of(n): n for n in good}
            require(self._last_written == newest, "a lane's newest record is written last")
        for name, runner in self._runners.items():
            space, parts = self._spaces[name], runner._parts
            placing, states = parts.scheduler._placing, Counter(space.states())
            sql = "select state, sum(units + removed) as n from counts group by state"
            counts = Counter({r["state"]: r["n"] for r in space.query(sql, db=space.journal)})
            require(+counts == states, "the counters equal the rows")
            held = (parts.admission.pending, placing.lanes.lines.spots, placing.room.sizes)
            require(not any((*held, placing.sleepers._others)), "nothing is left behind")
            if "to the broker" in space.log():
                self.features.add("discarded")
