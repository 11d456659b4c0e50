"""The `http` tap, transform and output: one request for each attempt."""

import hashlib
from collections.abc import Sequence

from pipo_connectors.capabilities.web import Answer, Web
from pipo_connectors.http_call.contents import json_of, text_of
from pipo_connectors.http_call.manifest import HttpCallSettings, idempotency_key
from pipo_connectors.http_call.requester import Logins, Requester
from pipo_connectors.outputs import Write, Written
from pipo_lang.values import Value, write_json

__all__ = ["HttpOutput", "HttpTap", "HttpTransform"]


class _Step:
    def __init__(self, settings: HttpCallSettings, *, web: Web, logins: Logins) -> None:
        self._method = settings.method
        self._requester = Requester(settings, web, logins)

    async def _request(self, settings: dict[str, Value], body: Value, key: str) -> Answer:
        headers = {**settings.get("headers", {}), "idempotency-key": key}
        answer = await self._requester.send(
            self._method, {**settings, "headers": headers, "body": body}
        )
        if not answer.is_success:
            raise answer.failure()
        return answer

    async def _about(self, settings: dict[str, Value], data: Value, key: str) -> Answer:
        return await self._request(
            settings, settings.get("body", data), idempotency_key(settings, key)
        )


class HttpTap(_Step):
    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._about(settings, data, key)
        return data


class HttpTransform(_Step):
    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        answer = await self._about(settings, data, key)
        is_json = "json" in answer.headers.get("content-type", "").lower()
        return json_of(answer) if is_json else text_of(answer)


class HttpOutput(_Step):
    def __init__(
        self,
        settings: HttpCallSettings,
        fields: Sequence[str],
        *,
        web: Web,
        logins: Logins,
        is_batched: bool,
    ) -> None:
        super().__init__(settings, web=web, logins=logins)
        self._is_batched = is_batched

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        first = writes[0]
        assert self._is_batched or len(writes) == 1
        body = [write.record for write in writes] if self._is_batched else first.record
        key = first.key if len(writes) == 1 else _key_of_group(writes)
        status = (await self._request(first.settings, body, key)).status
        return [Written({"status": status}, receipt=status) for _ in writes]


def _key_of_group(writes: Sequence[Write]) -> str:
    """Another group must have another key, or the receiver would skip its new packets."""
    return hashlib.sha256(write_json([write.key for write in writes]).encode()).hexdigest()[:32]
