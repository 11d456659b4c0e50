"""The `kafka` output, which is also the sink for dead letters.

Kafka cannot take back the part of a group that it has written. So that part is remembered, and
is not sent again when the runner retries the group or its halves.
"""

from collections import OrderedDict
from collections.abc import Sequence

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.expressions import Expressions
from pipo_connectors.capabilities.server import Server
from pipo_connectors.failures import StepError
from pipo_connectors.kafka.cluster import Cluster
from pipo_connectors.kafka.known_topics import KnownTopics
from pipo_connectors.kafka.outgoing import Record, record_of
from pipo_connectors.kafka.output_manifest import ProducerSettings, target_problems
from pipo_connectors.kafka.producing import Producing
from pipo_connectors.kafka.wording import Refusal
from pipo_connectors.outputs import Announce, Write, Written
from pipo_lang.errors import PipoError
from pipo_lang.templates import openings
from pipo_lang.values import size_in_bytes

__all__ = ["KafkaOutput"]

_USUAL_SIZE = 1 << 20
_MOST_REMEMBERED = 8192  # a unit may be given up on, and never come back for its entry


class KafkaOutput:
    def __init__(
        self,
        settings: ProducerSettings,
        fields: Sequence[str],
        *,
        server: Server,
        expressions: Expressions,
        clock: Clock,
    ) -> None:
        cluster = Cluster(settings, server)
        choices = openings(settings.topic, expressions.parse)
        fixed = [server.fixed(each.template) for each in choices if each.whole]
        for topic in fixed:
            for problem in target_problems(topic):
                raise PipoError("config", problem.message, hint=problem.hint)
        self._topics = KnownTopics(fixed, cluster, clock)
        self._producing = Producing(settings, cluster)
        self._max_size = size_in_bytes(settings.max_size) if settings.max_size else None
        self._landed: OrderedDict[tuple[str, int], Written] = OrderedDict()

    def write(self, writes: Sequence[Write], announce: Announce | None = None) -> list[Written]:
        records = [record_of(write) for write in writes]
        self._require_room(records, are_letters=writes[0].is_letter)
        self._require_topics({record.topic for record in records})
        outcomes = self._produce(writes, records)
        written = [each for each in outcomes if isinstance(each, Written)]
        if len(written) == len(writes):
            return written
        self._remember(writes, records, outcomes)
        raise self._failure_of_the_group(records, outcomes)

    def close(self) -> None:
        self._producing.close()

    def _require_room(self, records: Sequence[Record], *, are_letters: bool) -> None:
        # A letter is tried until it is written, so only the cluster should be able to refuse it.
        limit = self._max_size or (None if are_letters else _USUAL_SIZE)
        if limit and (size := max(record.size for record in records)) > limit:
            raise StepError(
                "too_large",
                f"the record has {size:,} bytes, and the limit is {limit:,}",
                hint="send less, or raise max_size along with the topic's max.message.bytes",
            )

    def _require_topics(self, topics: set[str]) -> None:
        try:
            for topic in topics:
                self._topics.require(topic)
        except Refusal as refusal:
            raise _partial(refusal) if len(topics) > 1 else refusal from None

    def _produce(
        self, writes: Sequence[Write], records: Sequence[Record]
    ) -> Sequence[Written | StepError]:
        if not self._landed:
            return self._producing.produce(records)
        known = [self._landed.pop(_mark(*each), None) for each in zip(writes, records, strict=True)]
        unsent = [record for record, landed in zip(records, known, strict=True) if not landed]
        fresh = iter(self._producing.produce(unsent))
        return [landed or next(fresh) for landed in known]

    def _remember(
        self,
        writes: Sequence[Write],
        records: Sequence[Record],
        outcomes: Sequence[Written | StepError],
    ) -> None:
        """A record that got ahead of an earlier one of its key must be sent again, to stay last."""
        broken = set()
        for write, record, outcome in zip(writes, records, outcomes, strict=True):
            if isinstance(outcome, StepError):
                broken.add((record.topic, record.key))
            elif record.key is None or (record.topic, record.key) not in broken:
                self._landed[_mark(write, record)] = outcome
        while len(self._landed) > _MOST_REMEMBERED:
            self._landed.popitem(last=False)

    def _failure_of_the_group(
        self, records: Sequence[Record], outcomes: Sequence[Written | StepError]
    ) -> StepError:
        failures = [
            self._topics.judged(outcome, record.topic)
            for record, outcome in zip(records, outcomes, strict=True)
            if isinstance(outcome, StepError)
        ]
        failure = next((each for each in failures if each.blames_a_packet), failures[0])
        # Any other failure is charged to the group's first unit, which is wrong if that landed.
        is_fair = failure.blames_a_packet or isinstance(outcomes[0], StepError)
        return failure if is_fair else _partial(failure)


def _mark(write: Write, record: Record) -> tuple[str, int]:
    return write.key, hash(record)


def _partial(cause: StepError) -> StepError:
    return StepError("partial", cause.message, hint=cause.hint)
