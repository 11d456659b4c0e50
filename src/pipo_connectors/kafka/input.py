"""The running `kafka` input: one task polls the group, and one offers what came to the runner.

They are apart so that fetching overlaps the journal's commits, and so that a runner that takes
nothing still answers a rebalance. When this raises, the runner starts it again with backoff.
"""

from collections.abc import Collection, Mapping
from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock, Signal
from pipo_connectors.capabilities.partitions import Partition, Partitions, Progress
from pipo_connectors.capabilities.server import Server
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.kafka.cluster import Cluster
from pipo_connectors.kafka.input_manifest import KafkaInputSettings, input_problems
from pipo_connectors.kafka.member import Member
from pipo_connectors.kafka.troubles import Troubles
from pipo_connectors.kafka.waiting_room import WaitingRoom
from pipo_lang.errors import PipoError

__all__ = ["KafkaInput"]

_PATIENCE_MS = 250  # for a partition to get below its share, before it is paused
_LEAVE_MS = 2_000
_LOOK_S = 0.1


class KafkaInput:
    def __init__(
        self,
        settings: KafkaInputSettings,
        block: object,
        *,
        server: Server,
        partitions: Partitions,
        clock: Clock,
        trail: Trail,
    ) -> None:
        for problem in input_problems(settings, is_rendered=True):
            raise PipoError("config", problem.message, hint=problem.hint)
        if not settings.group:
            hint = "check the secret or the variable that it reads"
            raise PipoError("config", "'group' is empty", hint=hint)
        self._cluster = Cluster(settings, server)
        self._is_checked = self._cluster.check_at_start(settings.topics)
        self._settings = settings
        self._partitions = partitions
        self._clock = clock
        self._trail = trail

    async def run(self) -> None:
        if not self._is_checked:
            await self._clock.in_thread(self._cluster.check, self._settings.topics)
            self._is_checked = True
        reading = _Reading(self._partitions, self._clock, self._trail)
        await reading.run(self._cluster, self._settings)


class _Reading:
    """From joining the group to leaving it."""

    def __init__(self, partitions: Partitions, clock: Clock, trail: Trail) -> None:
        self._partitions = partitions
        self._clock = clock
        self._trail = trail
        self._waiting = WaitingRoom()
        self._arrived = Signal()
        self._taken = Signal()
        self._is_over = False  # an abandoned poll may still call back

    async def run(self, cluster: Cluster, settings: KafkaInputSettings) -> None:
        clock, troubles = self._clock, Troubles(cluster)
        member = Member(
            cluster=cluster,
            settings=settings,
            troubles=troubles,
            assigned=clock.from_thread(self._assigned),
            revoked=clock.from_thread(self._revoked),
        )
        try:
            await clock.together(lambda: self._poll(member, troubles), self._offer)
        finally:
            self._is_over = True
            with clock.shielded(_LEAVE_MS):
                await clock.in_thread(member.leave, _settled(self._partitions.progress()))

    async def _poll(self, member: Member, troubles: Troubles) -> NoReturn:
        waiting = self._waiting
        while True:
            if waiting.is_crowded:
                with self._clock.within(_PATIENCE_MS):
                    while waiting.is_crowded:
                        await self._taken.wait()
            progress = self._partitions.progress()
            polled = await self._clock.in_thread(
                member.poll, _settled(progress), waiting.to_pause(progress), waiting.share // 2
            )
            for partition, end in polled.ends.items():
                self._partitions.note(partition, end=end)
            for error in troubles.take():
                self._trail.failed(error)
            if polled.fetched:
                waiting.add(polled.fetched)
                self._arrived.set()

    async def _offer(self) -> NoReturn:
        waiting, partitions = self._waiting, self._partitions
        while True:
            for partition, position in waiting.reached().items():
                partitions.note(partition, position=position)
            if waiting.is_empty:
                await self._arrived.wait()
                continue
            offer = waiting.offer(partitions.progress())
            left = await partitions.offer(offer.records) if offer.records else []
            if len(left) < len(offer.records):
                offer.remove_all_but(left)
                self._taken.set()
            else:
                await partitions.changed(within=_LOOK_S)

    async def _assigned(
        self, partitions: Collection[Partition], positions: Mapping[Partition, int]
    ) -> None:
        if self._is_over:
            return
        self._partitions.assign(partitions)
        self._waiting.open(partitions)
        for partition, position in positions.items():
            self._partitions.note(partition, position=position)
        self._trail.log("info", f"assigned {_named(partitions)}")

    async def _revoked(
        self, partitions: Collection[Partition], is_lost: bool
    ) -> Mapping[Partition, int]:
        if self._is_over:
            return {}
        self._waiting.drop(partitions)
        if is_lost:
            self._trail.log("warn", f"lost {_named(partitions)}: the group went on without us")
        else:
            self._trail.log("info", f"handing over {_named(partitions)}")
        return await self._partitions.revoke(partitions)


def _settled(progress: Mapping[Partition, Progress]) -> dict[Partition, int]:
    return {p: each.settled_up_to for p, each in progress.items() if each.settled_up_to is not None}


def _named(partitions: Collection[Partition]) -> str:
    numbers: dict[str, list[int]] = {}
    for topic, number in sorted(partitions):
        numbers.setdefault(topic, []).append(number)
    return ", ".join(f"{topic}{each}" for topic, each in numbers.items())
