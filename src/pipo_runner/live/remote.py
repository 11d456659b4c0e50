"""An output and its check that run on the event loop, one unit to an attempt."""

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Asker, Question, Sender, Write
from pipo_runner.flow.advance import advance
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Checked, Transition
from pipo_runner.live.destination import unexpected
from pipo_runner.live.waiting import Clock

__all__ = ["Remote"]


@attrs.frozen
class Remote:
    graph: Graph
    output: Sender
    check: Asker | None
    now: Clock

    async def attempt(self, move: Transition) -> Transition:
        """Do what the unit does next. Raises if that was a write and it failed."""
        if not isinstance(move.next, Write):
            return await self._checked(move)
        (written,) = await self.output.send([move.next])
        move = advance(self.graph, move.unit, written, self.now())
        if isinstance(move.next, Question):
            move.absorb(await self._checked(move))
        return move

    async def _checked(self, move: Transition) -> Transition:
        assert self.check
        assert isinstance(move.next, Question)
        try:
            why_not = await self.check.ask(move.next)
        except StepError as error:
            why_not = error.message
        except Exception as error:  # noqa: BLE001
            why_not = unexpected(error).message
        return advance(self.graph, move.unit, Checked(why_not), self.now())
