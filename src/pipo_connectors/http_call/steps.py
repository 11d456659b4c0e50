"""The `http` tap, transform and output: one request for each attempt."""

from collections.abc import Sequence

from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.http_call.contents import encode_body, headers_in, json_of, text_of
from pipo_connectors.http_call.manifest import WITHOUT_BODY, HttpCallSettings, idempotency_key
from pipo_connectors.http_call.statuses import statuses_in
from pipo_connectors.outputs import Write, Written
from pipo_lang.values import Value, as_text, duration_ms, size_in_bytes

__all__ = ["HttpOutput", "HttpTap", "HttpTransform"]


class _Endpoint:
    def __init__(self, settings: HttpCallSettings, web: Web) -> None:
        self._method = settings.method
        self._timeout = duration_ms(settings.timeout) / 1000
        self._max_body = size_in_bytes(settings.max_body)
        self._web = web

    async def call(self, settings: dict[str, Value], data: Value, key: str) -> Answer:
        headers = headers_in(settings)
        headers["idempotency-key"] = idempotency_key(settings, key)
        body = None
        if self._method not in WITHOUT_BODY:
            body, content_type = encode_body(settings.get("body", data))
            headers.setdefault("content-type", content_type)
        request = Request(
            method=self._method,
            url=as_text(settings.get("url")),
            headers=headers,
            body=body,
            success=statuses_in(settings.get("success")),
            timeout=self._timeout,
            max_body=self._max_body,
        )
        answer = await self._web.fetch(request)
        if not answer.is_success:
            raise answer.failure()
        return answer


class HttpTap:
    def __init__(self, settings: HttpCallSettings, *, web: Web) -> None:
        self._endpoint = _Endpoint(settings, web)

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._endpoint.call(settings, data, key)
        return data


class HttpTransform:
    def __init__(self, settings: HttpCallSettings, *, web: Web) -> None:
        self._endpoint = _Endpoint(settings, web)

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        answer = await self._endpoint.call(settings, data, key)
        is_json = "json" in answer.headers.get("content-type", "").lower()
        return json_of(answer) if is_json else text_of(answer)


class HttpOutput:
    def __init__(self, settings: HttpCallSettings, fields: Sequence[str], *, web: Web) -> None:
        self._endpoint = _Endpoint(settings, web)

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        written = []
        for write in writes:
            answer = await self._endpoint.call(write.settings, write.record, write.key)
            written.append(Written({"status": answer.status}, receipt=answer.status))
        return written
