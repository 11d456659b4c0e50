"""Bring the session at the broker in line with the file, and remember what it holds."""

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.mqtt.broker import new_client_id
from pipo_connectors.mqtt.manifest import SubscribeSettings
from pipo_connectors.mqtt.subscriber import Subscriber
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import listed, quoted

__all__ = ["Session"]


class Session:
    """Its marks are `client_id`, the filters that it has `asked` for, and those ever `granted`."""

    def __init__(
        self, settings: SubscribeSettings, origin: str, memory: Memory, clock: Clock, trail: Trail
    ) -> None:
        self._settings = settings
        self._origin = origin
        self._memory = memory
        self._clock = clock
        self._trail = trail
        self._kept: dict[str, Value] = {}

    async def client_id(self) -> str:
        # Not kept by URL: a broker that gets a new name or TLS still has the session.
        self._kept = await self._memory.load("mqtt")
        if self._settings.client_id:
            return self._settings.client_id
        await self._keep(client_id=self._kept.get("client_id") or new_client_id())
        return str(self._kept["client_id"])

    async def subscribe(self, subscriber: Subscriber) -> None:
        filters, before = self._settings.topics, self._kept.get("granted", [])
        if before and not subscriber.has_session:
            self._trail.log(
                "warn",
                f"{self._origin} no longer had this session, so messages may have been missed "
                "(hint: turn on the broker's persistence, or raise session_expiry)",
            )
        removed = [each for each in self._kept.get("asked", []) if each not in filters]
        await self._clock.in_thread(subscriber.unsubscribe, removed)
        # Kept first: a broker does not tell what a session is subscribed to.
        await self._keep(asked=filters)
        backfilled = set(filters) - set(before) if self._settings.backfill else set()
        reasons = await self._clock.in_thread(subscriber.subscribe, filters, backfilled)
        answers = dict(zip(filters, reasons, strict=True))
        granted = [filter for filter, reason in answers.items() if not reason.is_failure]
        await self._keep(granted=[each for each in filters if each in granted or each in before])
        for filter, reason in answers.items():
            if reason.is_failure:
                refusal = PipoError(
                    "connection",
                    f"{self._origin} refused the filter {quoted(filter)}: {str(reason).lower()}",
                    hint="let this user subscribe to it in the broker's access rules",
                )
                if not granted:
                    raise refusal
                self._trail.failed(refusal)
            elif reason.value == 0:
                warning = f"{self._origin} gives {quoted(filter)} only QoS 0, which can lose some"
                self._trail.log("warn", warning)
        self._trail.log("info", f"subscribed to {listed(granted, 'and')} at {self._origin}")

    async def _keep(self, **marks: Value) -> None:
        if any(self._kept.get(name) != value for name, value in marks.items()):
            await self._memory.save(marks)
            self._kept |= marks
