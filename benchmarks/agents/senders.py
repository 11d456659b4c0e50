"""Keep an input busy for as long as a block lasts, and note when each answer came."""

import http.client
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import attrs

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.load import HOST, Endpoint

__all__ = ["Intake", "intake_between", "sending"]

Sent = list[tuple[float, float]]  # when each request began and ended, by `perf_counter`


@attrs.frozen(kw_only=True)
class Intake:
    per_s: float
    worst_ms: float


def intake_between(sent: Sent, start: float, end: float) -> Intake:
    """The worst counts every request that was open at some time in between."""
    answered = sum(start <= ended <= end for _, ended in sent)
    waits = [ended - began for began, ended in sent if began <= end and ended >= start]
    return Intake(per_s=answered / (end - start), worst_ms=max(waits, default=0) * 1000)


@contextmanager
def sending(inlet: Endpoint, body: bytes, *, connections: int) -> Iterator[Sent]:
    """Each connection sends again as soon as it has its 202."""
    sent: Sent = []
    stop = threading.Event()

    def send() -> None:
        with closing(http.client.HTTPConnection(HOST, inlet.port, timeout=30)) as connection:
            while not stop.is_set():
                began = time.perf_counter()
                connection.request("POST", inlet.route, body, {"Content-Type": "application/json"})
                answer = connection.getresponse()
                text = answer.read()
                if answer.status != 202:
                    raise WrongResult(f"a packet was answered with {answer.status} {text!r}")
                sent.append((began, time.perf_counter()))

    with ThreadPoolExecutor(connections) as pool:
        senders = [pool.submit(send) for _ in range(connections)]
        try:
            yield sent
        finally:
            stop.set()
    try:
        for sender in senders:
            sender.result()
    except (OSError, http.client.HTTPException) as error:
        raise WrongResult(f"a connection failed: {error}") from None
