"""Those who use the runner: senders, an operator who acts at random, and one who tidies up."""

from collections import Counter
from random import Random

from conformance.simulation.history import require
from pipo_lang.errors import PipoError

_AT_A_STEP = ("processing", "writing", "verifying")
_MOST_RETRIES = 20
_MOST_ENDINGS = 3  # a runner that is always ending takes no packets


class People:
    def __init__(self, world):
        self._world = world
        self._chance = Random(f"people {world.scenario.seed}")
        self._endings = 0
        self._retries = Counter()
        self.acknowledged = {}  # data by packet id
        self.refused = []

    async def do(self, op, **arguments):
        world = self._world
        shown = {key: value for key, value in arguments.items() if key != "source"}
        if "ids" in shown:
            shown["ids"] = [world.ledger.name(id) for id in shown["ids"]]
        world.history.note("ask", op, shown)
        answer = await world.life.do(op, **arguments)
        if isinstance(answer, dict):
            world.history.features.add(f"{op} current" if arguments.get("current") else op)
        world.history.note("answer", op, answer if isinstance(answer, PipoError) else bool(answer))
        return answer

    async def push(self, data):
        answer = await self.do("push", data=data)
        if isinstance(answer, dict):
            self.acknowledged[answer["packet_id"]] = data
        elif answer and answer.code == "unavailable":
            self.refused.append(data)
        elif answer:
            require(answer.code == "rejected", "a push is taken, rejected or refused", answer)

    async def act(self, op):
        if self._world.life.is_up and (arguments := self._arguments(op)) is not None:
            await self.do(op, **arguments)

    async def tidy(self):
        """Only what a packet waits for. Anything more could hide that one is stuck."""
        ledger = self._world.ledger
        if ledger.paused_at is not None:
            await self.do("resume")
        if "external" in self._world.scenario.pipeline.features:
            for row in ledger.in_state("verifying"):
                await self.do("ack", packet_id=row.id)

    async def resolve_all(self):
        waiting = self._world.ledger.in_state("blocked", "escalated")
        self._retries.update(row.id for row in waiting)
        hopeless = [row for row in waiting if self._is_hopeless(row)]
        others = [row for row in waiting if row not in hopeless]
        for action, rows in (("dead_letter", hopeless), ("retry", others)):
            if rows:
                await self.do("resolve", ids=[row.id for row in rows], action=action)

    def _is_hopeless(self, row):
        # A stall can be declared sooner than a slow pipeline gets anything through.
        is_outpaced = self._retries[row.id] > _MOST_RETRIES and '"stall"' in row.error
        return is_outpaced or "output.invalid" in row.error or "different row" in row.error

    def _arguments(self, op):
        chance, ledger, pipeline = self._chance, self._world.ledger, self._world.scenario.pipeline
        current = {"current": chance.random() < 0.5}
        match op:
            case "drain" | "stop":
                self._endings += 1
                return {} if self._endings <= _MOST_ENDINGS else None
            case "resume":
                return current
            case "replay":
                return self._packets_in("dead_lettered") | current
            case "purge":
                return self._packets_in("dead_lettered")
            case "rerun":
                step = chance.choice([*pipeline.nodes, "output"])
                return self._packets_in("delivered", "filtered") | current | {"from": step}
            case "resolve":
                failing = [row for row in ledger.in_state(*_AT_A_STEP) if row.wake_at or row.error]
                waiting = ledger.in_state("blocked", "escalated")
                ids = self._some(chance.choice([waiting or failing, failing or waiting]))
                action = chance.choice(["retry", "retry", "dead_letter", "drop"])
                return {"ids": ids, "action": action, **current} if ids else None
            case "ack":
                ids = self._some(ledger.in_state("verifying") or ledger.in_state("writing"))
                return {"packet_id": ids[0]} if ids else None
            case "apply":
                if chance.random() < 0.4:  # it reads the secrets again
                    self._world.environ["TOKEN"] = f"token {chance.random()}"
                return {"source": pipeline.sources[chance.choice("abbbc")], "restart": True}
            case "rollback":
                return {"version": chance.randint(1, 2), "restart": True}
        return {}

    def _packets_in(self, *states):
        rows = [row for row in self._world.ledger.in_state(*states) if row.kind == "packet"]
        return {"ids": self._some(rows)} if rows and self._chance.random() < 0.7 else {"all": True}

    def _some(self, rows):
        return [row.id for row in self._chance.sample(rows, min(len(rows), 3))]
