"""Recent figures that no index could give: step latencies, the rate of intake, the last delivery.

They are saved now and then, so a crash loses at most the last few seconds of them.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from pipo_connectors.capabilities.intake import Receipt
from pipo_lang.values import Value
from pipo_runner.flow.units import BATCH, OUTPUT
from pipo_runner.live.commits import Committed

__all__ = ["Meter"]

_WINDOW = 100
_SECONDS = 60


class Meter:
    def __init__(self, saved: dict[str, Value] | None) -> None:
        saved = saved or {}
        self._latency: defaultdict[str | None, deque[int]] = defaultdict(
            lambda: deque(maxlen=_WINDOW)
        )
        self._latency[OUTPUT] = self._latency[BATCH] = self._latency["output"]
        for step, samples in saved.get("latency", {}).items():
            self._latency[step].extend(samples)
        self._arrivals: deque[list[int]] = deque(saved.get("arrivals", ()), maxlen=_SECONDS + 1)
        self._last_delivery_at: int | None = saved.get("last_delivery_at")
        self._passed_over = Counter[str](saved.get("passed_over", {}))
        self.last_progress_at = 0  # of a delivery or a filter
        self.is_saved = True

    def committed(self, commit: Committed, now: int) -> None:
        latency, accepted = self._latency, 0
        moves = (*commit.arrivals, *commit.progress, *commit.amended)
        self.is_saved &= not moves
        for move in moves:
            for type, node, _, took in move.events:
                if took is not None:
                    latency[node].append(took)
                elif type == "packet.accepted":
                    accepted += 1
                elif type == "packet.delivered":
                    self._last_delivery_at = self.last_progress_at = now
            if move.unit.state == "filtered":
                self.last_progress_at = now
        if accepted:
            if not self._arrivals or self._arrivals[-1][0] != now // 1000:
                self._arrivals.append([now // 1000, 0])
            self._arrivals[-1][1] += accepted

    def passed_over(self, receipts: Sequence[Receipt]) -> None:
        """Count the records that made no packet."""
        for receipt in receipts:
            if receipt.is_duplicate or not receipt.packet_id:
                self._passed_over["duplicates" if receipt.is_duplicate else "filtered"] += 1
                self.is_saved = False

    def figures(self) -> dict[str, Value]:
        steps = {
            step: list(each) for step, each in self._latency.items() if step and step[0] != "$"
        }
        return {
            "latency": steps,
            "passed_over": dict(self._passed_over),
            "last_delivery_at": self._last_delivery_at,
            "arrivals": [list(second) for second in self._arrivals],
        }
