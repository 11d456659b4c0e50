"""An output and its check that run on the event loop."""

from collections.abc import Sequence

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Asker, Question, Sender, Write
from pipo_runner.flow.advance import advance
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Checked, Transition
from pipo_runner.flow.units import VERIFY
from pipo_runner.live.destination import after_writes, unexpected
from pipo_runner.live.waiting import Clock

__all__ = ["Remote"]


@attrs.frozen
class Remote:
    graph: Graph
    output: Sender
    check: Asker | None
    now: Clock

    async def attempt(self, group: Sequence[Transition]) -> list[Transition]:
        """Do what these units do next. Raises if that was a write and it failed."""
        if isinstance(group[0].next, Question):
            return await self._checked(group)
        results = await self.output.send([m.next for m in group if isinstance(m.next, Write)])
        written = after_writes(self.graph, group, results, self.now())
        asking = [move for move in written if isinstance(move.next, Question)]
        if len(asking) == 1 or (asking and self.graph.paces[VERIFY].groups):
            for move, checked in zip(asking, await self._checked(asking), strict=True):
                move.absorb(checked)
        return written

    async def _checked(self, group: Sequence[Transition]) -> list[Transition]:
        assert self.check
        questions = [move.next for move in group if isinstance(move.next, Question)]
        try:
            verdicts = await self.check.ask(questions)
        except StepError as error:
            verdicts = [error.message] * len(group)
        except Exception as error:  # noqa: BLE001
            verdicts = [unexpected(error).message] * len(group)
        pairs = zip(group, verdicts, strict=True)
        return [advance(self.graph, m.unit, Checked(why_not), self.now()) for m, why_not in pairs]
