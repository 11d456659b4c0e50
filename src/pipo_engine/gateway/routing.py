"""Choose where each request goes. One connection may carry both kinds, in any order."""

import functools
import re
import traceback

from pipo_connectors.capabilities.routes import Reply
from pipo_engine.engine import Engine
from pipo_engine.gateway.heads import head_for_a_runner, head_for_the_app
from pipo_engine.gateway.links import Crowded, Links
from pipo_engine.gateway.relay import BrokenOff, NotSent, relay
from pipo_lang.values import Value, write_json
from pipo_runner.home import ENGINE, is_pipeline_name
from pipo_runner.listener.connection import IncomingRequest, Relayed

__all__ = ["Routing"]

_WEBHOOK = re.compile(rb"/in(?:/([^/?]*)|$|\?)")
_SOON_UP = ("starting", "backoff", "running")


class Routing:
    def __init__(self, engine: Engine, links: Links) -> None:
        self._engine = engine
        self._links = links
        self._app = engine.home.inlet_of(ENGINE)
        self._inlet_of = functools.lru_cache(maxsize=1024)(self._find_inlet)

    async def answer(self, request: IncomingRequest) -> Reply | Relayed:
        message, webhook = request.message, _WEBHOOK.match(request.message.target)
        try:
            if not webhook:
                head = head_for_the_app(message, request.peer)
                return await relay(request, head, self._app, self._links)
            if not (inlet := self._inlet_of(webhook[1])):
                return _no_input()
            return await relay(
                request, head_for_a_runner(message, request.peer), inlet, self._links
            )
        except NotSent:
            return await self._why_not(webhook[1].decode()) if webhook else _later("it is starting")
        except Crowded:
            return _later("too many requests are waiting for an answer")
        except BrokenOff:
            hint = "it may have been accepted; an input with `dedupe` makes a repeat safe"
            return _error(502, "bad_gateway", "the request got no answer", hint)
        except OSError:
            raise  # the sender has gone
        except Exception:  # noqa: BLE001 - one request must not take the others down
            self._engine.log.error(f"a request failed: {traceback.format_exc()}")
            return Relayed(keep_alive=False)

    def _find_inlet(self, written: bytes | None) -> str | None:
        name = (written or b"").decode(errors="replace")
        return self._engine.home.inlet_of(name) if is_pipeline_name(name) else None

    async def _why_not(self, name: str) -> Reply:
        supervisor = self._engine.supervisor
        if not supervisor.has(name):
            return _no_input()
        if not self._engine.ready.is_set():
            return _later(f"{name} is starting", state="starting")
        pipeline = await supervisor.one(name)
        if not pipeline.wish.listens:
            return _no_input()
        message = f"{name} is not taking requests"
        if pipeline.state in _SOON_UP or pipeline.wish.is_wanted:
            return _later(message, state=pipeline.state)
        hint = f"start it with `pipo start {name}`"
        return _error(503, "unavailable", message, hint, state=pipeline.state)


def _no_input() -> Reply:
    hint = "webhooks go to /in/<pipeline>; `pipo status <pipeline>` shows its address"
    return _error(404, "not_found", "no input has that path", hint)


def _later(message: str, **more: Value) -> Reply:
    reply = _error(503, "unavailable", message, "send it again in a moment", **more)
    reply.headers = "Retry-After: 1\r\n"
    return reply


def _error(status: int, code: str, message: str, hint: str, **more: Value) -> Reply:
    return Reply(status, write_json({"error": message, "hint": hint, "code": code, **more}))
