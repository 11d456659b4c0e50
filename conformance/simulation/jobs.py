"""A runner's blocking jobs. Each takes hold at one moment of the virtual time that it lasts."""

import os

import attrs
import trio

from conformance.simulation.history import Crashed
from pipo_connectors.failures import StepError
from pipo_connectors.file.output import FileOutput
from pipo_connectors.outputs import Write
from pipo_runner.live.destination import Destination
from tests.support.virtual import LockstepThreads


class Jobs(LockstepThreads):
    def __init__(self, world, effects, on_crash):
        super().__init__()
        self._world = world
        self._effects = effects
        self._on_crash = on_crash

    async def run(self, job, *arguments, abandon=False):
        await trio.lowlevel.checkpoint_if_cancelled()
        faults, destination = self._world.faults, getattr(job, "__self__", None)
        kind, announces = "commit" if getattr(job, "__name__", "") == "commit" else "read", False
        try:
            faults.require_alive()
            if isinstance(destination, Destination):
                kind, announces = "write", isinstance(destination.output, FileOutput)
                job = self._begin(destination, arguments[0]).attempt
            with trio.CancelScope(shield=not abandon):
                await trio.sleep(faults.seconds(kind))
                faults.require_alive()
                try:
                    # A thread is slow, and only a job that calls back into the loop needs one.
                    return await super().run(job, *arguments) if announces else job(*arguments)
                finally:
                    if not faults.is_dead:
                        await trio.sleep(faults.seconds(kind))
        except Crashed:
            self._on_crash()
            raise

    def _begin(self, destination, group):
        world, units = self._world, [move.unit for move in group]
        if isinstance(group[0].next, Write):
            self._effects.begin(
                "dead_letter" if units[0].kind == "letter" else "output",
                world.mark_of(destination.graph.version),
                {unit.id: unit.data for unit in units},
                is_batch=units[0].cursor == "$batch",
            )
        return attrs.evolve(
            destination,
            output=_Output(world, destination.output, units),
            check=destination.check and _Check(world, destination.check),
        )


@attrs.frozen
class _Output:
    world: object
    real: object
    units: list

    def write(self, writes, announce):
        faults, path = self.world.faults, self.world.folder / writes[0].target
        if faults.fails("steps"):
            faults.victims.update(unit.id for unit in self.units)
            code = faults.chance.choice(["timeout", "timeout", "schema", "disk_full"])
            self.world.history.note("  fault", code)
            raise StepError(code, "made to fail", hint="wait")
        sizes = []

        def announced(intent):
            announce(intent)
            faults.point("before an append")
            sizes.append(path.stat().st_size)

        faults.point("before a write")
        written = self.real.write(writes, announced)
        if sizes:
            faults.point("in an append", lambda: self._tear(path, sizes[0]))
        for unit, write in zip(self.units, writes, strict=True):
            self.world.last_writers[write.target, write.key] = unit.id
        faults.point("after a write")
        return written

    def _tear(self, path, start):
        chance, end = self.world.faults.chance, path.stat().st_size
        os.truncate(path, start + int(chance.random() * (end - start)))
        if chance.random() < 0.3:  # after a power cut, blocks that were never written are zeros
            os.truncate(path, end)


@attrs.frozen
class _Check:
    world: object
    real: object

    def check(self, questions):
        fails = self.world.faults.fails
        return ["made to fail" if fails("checks") else each for each in self.real.check(questions)]
