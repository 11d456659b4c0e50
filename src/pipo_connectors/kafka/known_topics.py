"""Whether a producer's topics exist: the author's at start, and a packet's when it is first met."""

from collections.abc import Collection

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.failures import StepError
from pipo_connectors.kafka.cluster import Cluster
from pipo_connectors.kafka.wording import Refusal

__all__ = ["KnownTopics"]

# Each question takes a connection, and a group that is halved would ask it again and again.
_REFUSALS_KEPT_MS = 5_000


class KnownTopics:
    def __init__(self, fixed: Collection[str], cluster: Cluster, clock: Clock) -> None:
        """Blocks. Raises `StepError` if the cluster says that a `fixed` topic is missing."""
        self._fixed = fixed
        self._cluster = cluster
        self._now = clock.now
        self._present = set(fixed) if fixed and cluster.check_at_start(fixed) else set()
        self._refused: dict[str, StepError] = {}
        self._refused_at = 0

    def require(self, topic: str) -> None:
        """Blocks, unless the answer is known. Raises `StepError`."""
        if topic in self._present:
            return
        if abs(self._now() - self._refused_at) > _REFUSALS_KEPT_MS:
            self._refused, self._refused_at = {}, self._now()
        if topic not in self._refused:
            try:
                self._cluster.check([topic])
            except Refusal as refusal:
                self._refused[topic] = self.judged(refusal, topic)
            else:
                self._present.add(topic)
                return
        raise self._refused[topic].with_traceback(None)

    def judged(self, error: StepError, topic: str) -> StepError:
        """No packet is to blame for the author's topic, so its absence counts as an outage."""
        if not isinstance(error, Refusal):
            return error
        self._present.discard(topic)
        is_the_authors = topic in self._fixed
        return Refusal("connection", error.message, hint=error.hint) if is_the_authors else error
