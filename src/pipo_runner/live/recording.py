"""Hand transitions to the journal, together with the units that they give rise to."""

from collections.abc import Sequence
from itertools import count

from pipo_runner.flow.advance import offspring
from pipo_runner.flow.moves import Transition
from pipo_runner.live.commits import Commits
from pipo_runner.live.steering import Steering
from pipo_runner.live.versions import Versions

__all__ = ["Recording"]


class Recording:
    def __init__(
        self, versions: Versions, commits: Commits, steering: Steering, *, last_number: int
    ) -> None:
        self.numbers = count(last_number + 1)  # for units, and for places in the queue
        self._versions = versions
        self._commits = commits
        self._steering = steering

    def record(self, moves: Sequence[Transition], *, urgent: bool) -> None:
        if not [move for move in moves if move.born or move.unit.error]:
            self._commits.add_progress(moves, urgent=urgent)
            return
        moves = self.with_offspring(moves)
        self._commits.add_progress(moves, urgent=True)  # so that no family is parted
        # Not only once they are committed: by then the next unit would have failed too.
        self._steering.obey_holds(moves)

    def with_offspring(self, moves: Sequence[Transition]) -> list[Transition]:
        is_paused, family = self._steering.paused_reason is not None, []
        for move in moves:
            family.append(move)
            if move.born:
                graph = self._versions[move.unit.version].graph
                family += offspring(graph, move, self.numbers, is_paused=is_paused)
        return family
