"""One request and its answer on the wire."""

import base64
import functools
import ssl
from collections.abc import Mapping

import httpx
import trio

from pipo_connectors.capabilities.web.bodies import Body
from pipo_connectors.capabilities.web.clients import Clients
from pipo_connectors.capabilities.web.messages import Answer, Request
from pipo_connectors.failures import StepError
from pipo_lang.wording import clipped

__all__ = ["exchange", "headers_for", "user_agent"]

_USUAL_HEADERS = {"accept": "*/*", "accept-encoding": "gzip"}
_REPEATABLE = frozenset({"GET", "PUT", "DELETE"})
_REFUSAL_BYTES = 1 << 16


@functools.cache
def user_agent() -> str:
    from importlib.metadata import version

    return f"pipo/{version('pipo-pipelines')}"


def headers_for(request: Request, url: httpx.URL) -> Mapping[str, str]:
    """Those that only the request's own origin may see."""
    if not url.userinfo:
        return request.headers
    credentials = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    return {"authorization": f"Basic {credentials}", **request.headers}


async def exchange(
    clients: Clients, request: Request, url: httpx.URL, headers: Mapping[str, str], deadline: float
) -> Answer:
    """Once a status has come that is not a success, nothing about its body is an error."""
    answer: Answer | None = None
    failure: StepError | None = None
    is_whole = False
    client = clients.borrow(url)
    try:
        with trio.CancelScope(deadline=deadline) as scope:
            response = await _send(client.transport, _on_the_wire(request, url, headers))
            answer = Answer(request, response.status_code, _public(url), response.headers)
            if request.wants_body and answer.is_success and not request.wants_body(answer):
                return answer
            limit = request.max_body if answer.is_success else _REFUSAL_BYTES
            body = Body(response.headers.get("content-encoding", ""), limit=limit)
            assert isinstance(response.stream, httpx.AsyncByteStream)
            async for chunk in response.stream:
                body.add(chunk)
                if body.problem:
                    scope.cancel()  # unlike `break`, this unwinds httpx's nested generators
            await response.stream.aclose()
            body.finish()
            is_whole = True
    except httpx.TransportError as error:
        failure = _failure_of(request, error)
    finally:
        if is_whole:
            clients.give_back(client)
        else:
            await clients.discard(client)

    if answer and answer.is_success and (problem := body.problem):
        raise request.failure(problem.type, problem.what, hint=problem.hint)
    if answer and (is_whole or not answer.is_success):
        answer.body = body.content()
        return answer
    raise failure or request.timed_out()


def _on_the_wire(request: Request, url: httpx.URL, headers: Mapping[str, str]) -> httpx.Request:
    named = {"host": url.netloc.decode(), "user-agent": user_agent(), **_USUAL_HEADERS, **headers}
    named.pop("transfer-encoding", None)
    named.pop("content-length", None)
    if request.body is not None:
        named["content-length"] = str(len(request.body))
    raw = [(name.encode(), value.strip().encode()) for name, value in named.items()]
    stream = httpx.ByteStream(request.body or b"")
    return httpx.Request(request.method, url, headers=raw, stream=stream)


async def _send(transport: httpx.AsyncBaseTransport, sent: httpx.Request) -> httpx.Response:
    """A kept connection may have died unnoticed. If a repeat can do no harm, try a new one."""
    if sent.method in _REPEATABLE:
        steps: list[str] = []

        async def trace(step: str, details: object) -> None:
            steps.append(step)

        sent.extensions = {"trace": trace}
        try:
            return await transport.handle_async_request(sent)
        except (httpx.ReadError, httpx.RemoteProtocolError):
            if not (steps and steps[0].startswith("http11.")):  # it had only just connected
                raise
    return await transport.handle_async_request(sent)


def _public(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"") if url.userinfo else url)


def _failure_of(request: Request, error: httpx.TransportError) -> StepError:
    if isinstance(error, httpx.LocalProtocolError):
        return request.failure(
            "encode",
            "has a header that HTTP does not allow",
            hint="look for a space in a name in with.headers, or a line break in a value",
        )
    cause = _first_cause(error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return request.failure(
            "connection",
            f"failed: the certificate is not trusted ({cause.verify_message})",
            hint="for a private authority, name its PEM file in SSL_CERT_FILE",
        )
    why = getattr(cause, "strerror", None) or str(cause) or "the connection broke"
    return request.failure(
        "timeout" if isinstance(error, httpx.TimeoutException) else "connection",
        f"failed: {clipped(why, 200)}",
        hint="check that the server is up, and set on_error.retry to outlast an outage",
    )


def _first_cause(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        return _first_cause(error.exceptions[0])
    # httpcore drops the cause when it raises an error again, but keeps it as the argument.
    wrapped = error.args[0] if error.args else None
    cause = wrapped if isinstance(wrapped, BaseException) else error.__cause__
    return _first_cause(cause) if cause else error
