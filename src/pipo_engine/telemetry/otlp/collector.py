"""Post to the collector, judge its answers, and tell the log of each trouble only once."""

import random
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

import trio
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from pipo_connectors.capabilities.web import Answer, Clients, Request, Web
from pipo_lang.errors import PipoError
from pipo_runner.live.terminal import Log

__all__ = ["Collector", "Sent", "Signal"]

Signal = Literal["traces", "metrics"]

_RETRYABLE = (429, 502, 503, 504)
_UNFOLLOWED = range(200, 400)  # as a success, a redirect comes back to us
_UNREADABLE_SUCCESS = ("too_large", "decode")  # whoever answered has had the request
_TIMEOUT_S = 10
_MOST_ANSWER_BYTES = 1 << 16
_LONGEST_BACKOFF_S = 60
_LONGEST_RETRY_AFTER_S = 3600
_CALM_S = 60  # without trouble, before a trouble counts as over


class Sent(NamedTuple):
    is_taken: bool
    retry_in_s: float | None = None  # None if the same request must not be sent again


class Collector:
    def __init__(
        self,
        endpoint: str,
        *,
        clients: Clients,
        read_headers: Callable[[], Awaitable[Mapping[str, str]]],
        log: Log,
    ) -> None:
        self._endpoint = endpoint.rstrip("/")
        self._web = Web(clients, [endpoint])
        self._read_headers = read_headers
        self._log = log
        self._headers: dict[str, str] | None = None
        self._failures = Counter[Signal]()  # in a row
        self._told: set[str] = set()
        self._troubled_at = 0.0

    async def send(self, signal: Signal, body: bytes) -> Sent:
        """One try."""
        try:
            answer = await self._post(signal, body)
        except PipoError as error:
            if error.code in _UNREADABLE_SUCCESS:
                self._tell(signal, error.code, error.message, "check engine.otlp's endpoint")
                return Sent(False)
            is_reading = self._headers is None
            hint = error.hint if is_reading else "check engine.otlp, and that the collector is up"
            self._tell(signal, error.code if is_reading else "unreached", error.message, hint)
            return Sent(False, self._backoff_s(signal))
        # Not its body, which might repeat a part of a header.
        said = f"{answer.request} answered {answer.status}"
        if answer.status in _RETRYABLE:
            self._tell(signal, "busy", said, "see the collector's log")
            asked = min(answer.retry_after or 0, _LONGEST_RETRY_AFTER_S)
            return Sent(False, max(asked, self._backoff_s(signal)))
        if answer.status >= 300:
            self._tell(signal, str(answer.status), said, "check engine.otlp's endpoint and headers")
            return Sent(False)
        if _is_partial(signal, answer):
            self._tell(signal, "partial", f"some {signal} were rejected", "see the collector's log")
        else:
            self._went_well(signal)
        return Sent(True)

    async def _post(self, signal: Signal, body: bytes) -> Answer:
        if self._headers is None:
            given = await self._read_headers()
            self._headers = {name.lower(): value for name, value in given.items()}
        request = Request(
            method="POST",
            url=f"{self._endpoint}/v1/{signal}",
            headers=self._headers | {"content-type": "application/x-protobuf"},
            body=body,
            success=_UNFOLLOWED,
            timeout=_TIMEOUT_S,
            max_body=_MOST_ANSWER_BYTES,
        )
        return await self._web.fetch(request)

    def _backoff_s(self, signal: Signal) -> float:
        longest = min(2.0 ** min(self._failures[signal], 10), _LONGEST_BACKOFF_S)
        return random.uniform(longest / 2, longest)

    def _tell(self, signal: Signal, trouble: str, message: str, hint: str) -> None:
        self._failures[signal] += 1
        self._troubled_at = trio.current_time()
        if trouble not in self._told:
            self._told.add(trouble)
            self._log.warn(f"the OTLP export is failing: {message} (hint: {hint})")

    def _went_well(self, signal: Signal) -> None:
        del self._failures[signal]
        if self._told and not self._failures and trio.current_time() - self._troubled_at >= _CALM_S:
            self._told.clear()
            self._log.info("the OTLP export works again")


def _is_partial(signal: Signal, answer: Answer) -> bool:
    with suppress(DecodeError):
        if signal == "traces":
            spans = ExportTraceServiceResponse.FromString(answer.body).partial_success
            return spans.rejected_spans > 0
        points = ExportMetricsServiceResponse.FromString(answer.body).partial_success
        return points.rejected_data_points > 0
    return False
