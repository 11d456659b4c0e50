"""Send units to their functions and rule functions, and move them on as the results come back."""

from collections.abc import Sequence

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.flow.advance import advance
from pipo_runner.flow.moves import Call, Consult, Returned, Ruled, Transition
from pipo_runner.live.hosts import Hosts
from pipo_runner.live.outcomes import Outcomes
from pipo_runner.live.recording import Recording
from pipo_runner.live.versions import Versions
from pipo_runner.live.waiting import Clock
from pipo_runner.scheduler.station import Attempt

__all__ = ["Calls"]


@attrs.define(eq=False)
class Calls:
    _versions: Versions
    _hosts: Hosts
    _outcomes: Outcomes
    _recording: Recording
    _now: Clock
    _calling: dict[int, tuple[Attempt, Transition]] = attrs.Factory(dict)

    def start(self, attempt: Attempt) -> None:
        calls, consults = [], []
        for move in attempt.moves:
            unit, call = move.unit, move.next
            self._calling[unit.number] = attempt, move
            if isinstance(call, Call):
                name = call.action.removeprefix("fn.")
                calls.append((unit.number, name, unit.data, call.meta, call.kind != "tap"))
            else:
                assert isinstance(call, Consult)
                consults.append((unit.number, call.function, call.error, unit.data, call.meta))
        attempt.moves = []  # or one slow call would keep the data of them all
        host = self._hosts[attempt.station.version]
        if calls:
            host.submit(calls)
        else:
            host.submit_rules(consults)

    @property
    def are_under_way(self) -> bool:
        versions = {attempt.station.version for attempt, _ in self._calling.values()}
        return any(not self._hosts[version].outage for version in versions)

    def returned(self, results: Sequence[tuple[int, Value]]) -> None:
        now, moves = self._now(), []
        for number, result in results:
            attempt, move = self._calling.pop(number)
            if isinstance(move.next, Consult):
                answer = result if isinstance(result, PipoError) else Returned(result)
                moves.append(self._outcomes.advance(move.unit, Ruled(move.next, answer)))
            elif isinstance(result, PipoError):
                moves += self._outcomes.failed(attempt, [move], result)
            else:
                if attempt.station.is_watched:
                    self._outcomes.succeeded(attempt, 1)
                graph = self._versions[move.unit.version].graph
                moves.append(advance(graph, move.unit, Returned(result), now))
        self._recording.record(moves, urgent=True)
