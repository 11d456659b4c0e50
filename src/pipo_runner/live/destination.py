"""A blocking output and its check, and the work of an attempt on them, which runs in a thread."""

from collections.abc import Sequence

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Announce, Check, Output, Question, Recoverable, Write, Written
from pipo_lang.values import Value
from pipo_runner.flow.advance import advance
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.moves import Checked, Transition
from pipo_runner.live.waiting import Clock

__all__ = ["Destination", "after_writes", "unexpected"]


@attrs.define
class Destination:
    graph: Graph
    output: Output
    check: Check | None
    now: Clock
    is_in_use: bool = False  # by a thread, which may have been abandoned
    is_closing: bool = False

    def attempt(self, group: Sequence[Transition], announce: Announce) -> list[Transition]:
        """Do what these units do next. Raises `StepError` if that was a write and it failed."""
        if isinstance(group[0].next, Question):
            return self._checked(group)
        try:
            results = self.output.write(_writes(group), announce)
        except StepError:
            raise
        except Exception as error:
            raise unexpected(error) from error
        # A check changes nothing, so it needs no commit before it and shares this hop.
        written = after_writes(self.graph, group, results, self.now())
        asking = [move for move in written if isinstance(move.next, Question)]
        for move, checked in zip(asking, self._checked(asking), strict=True):
            move.absorb(checked)
        return written

    def recover(self, group: Sequence[Transition], intent: Value) -> list[Transition]:
        """Move on those units whose announced write had landed before a crash."""
        assert isinstance(self.output, Recoverable)
        writes = [move.next if isinstance(move.next, Write) else None for move in group]
        landed = zip(group, writes, self.output.recover(writes, intent), strict=False)
        now = self.now()
        return [advance(self.graph, move.unit, done, now) for move, write, done in landed if write]

    def close(self) -> None:
        """If it is in use, its user must call this again."""
        self.is_closing = True
        if self.is_in_use:
            return
        # The reader goes first, so that SQLite's writer can tidy up as the last connection.
        if self.check:
            self.check.close()
        self.output.close()

    def _checked(self, group: Sequence[Transition]) -> list[Transition]:
        questions = [move.next for move in group if isinstance(move.next, Question)]
        pairs = zip(group, self._verdicts(questions) if questions else [], strict=True)
        now = self.now()
        return [advance(self.graph, move.unit, Checked(why_not), now) for move, why_not in pairs]

    def _verdicts(self, questions: Sequence[Question]) -> list[str | None]:
        """A check that cannot run has not passed. One packet's error must not fail the others."""
        assert self.check
        try:
            return self.check.check(questions)
        except StepError as error:
            failure = error
        except Exception as error:  # noqa: BLE001
            failure = unexpected(error)
        if len(questions) == 1 or not failure.blames_a_packet:
            return [failure.message] * len(questions)
        return [verdict for question in questions for verdict in self._verdicts([question])]


def after_writes(
    graph: Graph, group: Sequence[Transition], results: Sequence[Written], now: int
) -> list[Transition]:
    moves = [advance(graph, m.unit, each, now) for m, each in zip(group, results, strict=True)]
    for move in moves if graph.output.is_batched else ():
        type, node, _, took = move.events[0]
        move.events[0] = (type, node, {"batch": len(group)}, took)
    return moves


def _writes(group: Sequence[Transition]) -> list[Write]:
    return [move.next for move in group if isinstance(move.next, Write)]


def unexpected(error: Exception) -> StepError:
    """Were this to end the runner, the same packet would end it again at every start."""
    return StepError("internal", f"the connector failed: {error!r}", hint="this is a bug in Pipo")
