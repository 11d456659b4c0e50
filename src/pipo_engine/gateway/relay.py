"""Pass one request to a unix socket, and its answer back, as both arrive.

Nothing is gathered, so a slow sender or reader holds only its own two connections. A request
is never sent twice, since the runner may have journaled the first.
"""

from contextlib import suppress

import httptools
import trio

from pipo_connectors.capabilities.routes import Refusal, Reply
from pipo_engine.gateway.links import Link, Links
from pipo_runner.listener.connection import IncomingRequest, Relayed
from pipo_runner.listener.parsing import Message

__all__ = ["BrokenOff", "NotSent", "relay"]

_LONGEST_SILENCE_S = 3600  # for a sender that has vanished without hanging up


class NotSent(Exception):
    """Nothing listens."""


class BrokenOff(Exception):
    """The request went out, and no answer came."""


async def relay(request: IncomingRequest, head: bytes, path: str, links: Links) -> Relayed | Reply:
    """Also raises `Crowded`, and `OSError` if the sender has gone."""
    message, sender = request.message, request.connection.wire
    is_whole, start = message.complete, head + _body_so_far(message)
    while True:
        try:
            link = links.take(path, sender)
        except OSError:
            raise NotSent from None
        link.is_asked, is_clean = is_whole, False
        try:
            try:
                await link.wire.send(start, request.connection.limits.patience_s)
            except OSError as error:
                # A unix socket whose other end has closed says so at once, and takes nothing.
                if link.is_reused and isinstance(error, BrokenPipeError):
                    continue
                raise BrokenOff from None
            if is_whole:
                await _pass_answer(request, link)
            elif refusal := await _pass_both(request, link):
                return refusal.reply
            is_clean = link.is_answered and link.is_asked
            return Relayed(keep_alive=link.is_answered and link.keep_alive)
        finally:
            links.give_back(link, is_clean=is_clean)


async def _pass_both(request: IncomingRequest, link: Link) -> Refusal | None:
    """The answer may come first: a `100 Continue`, or a refusal that spares the rest."""
    refusal: Refusal | None = None
    failure: Exception | None = None

    async def pass_body() -> None:
        nonlocal refusal
        message, began = request.message, trio.current_time()
        with suppress(OSError):  # whichever end has gone, the wait for the answer finds out
            try:
                while not message.complete:
                    await request.receive_more(began)
                    await link.wire.send(_body_so_far(message), _LONGEST_SILENCE_S)
                link.is_asked = True
            except Refusal as error:
                if not link.has_head:
                    refusal = error
                    both.cancel_scope.cancel()

    async with trio.open_nursery() as both:
        both.start_soon(pass_body)
        try:
            await _pass_answer(request, link)
        except (OSError, BrokenOff) as error:
            failure = error
        both.cancel_scope.cancel()
    if failure:
        raise failure
    return refusal


async def _pass_answer(request: IncomingRequest, link: Link) -> None:
    connection = request.connection
    while not link.is_answered:
        try:
            data = await link.wire.receive(trio.current_time() + _LONGEST_SILENCE_S)
            link.parser.feed_data(data)
        except (OSError, httptools.HttpParserError):
            data = b""
        if not data:
            if link.has_head:
                return
            raise BrokenOff
        await connection.wire.send(data, connection.limits.patience_s)
        if link.has_head and request.message.method == b"HEAD":
            return  # the parser would wait for the body that the head describes


def _body_so_far(message: Message) -> bytes:
    body, message.chunks = b"".join(message.chunks), []
    if b"transfer-encoding" not in message.headers:
        return body
    chunk = b"%x\r\n%b\r\n" % (len(body), body) if body else b""
    return chunk + b"0\r\n\r\n" if message.complete else chunk
