"""The other end of every http step. It fails, dawdles, and loses answers to what it has done."""

import json

import httpx
import trio

from conformance.simulation.history import Crashed

_FAULTS = (500, 503, 429, 404, "refused", "slow", "lost")


class Network:
    def __init__(self, world, effects, on_crash):
        self._world = world
        self._effects = effects
        self._on_crash = on_crash

    async def __call__(self, request):
        try:
            self._world.faults.require_alive()
            with self._effects.calling():
                status, body = await self._answer(request)
        except Crashed:
            self._on_crash()
            raise
        headers, stream = {"content-type": "application/json"}, json.dumps(body).encode()
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(stream))

    async def _answer(self, request):
        world, faults = self._world, self._world.faults
        _, mark, step = request.url.path.split("/")
        if step == "check":
            await trio.sleep(faults.seconds("call"))
            is_there = request.url.params["key"] in world.received["output"]
            return 200 if is_there and not faults.fails("checks") else 404, {}
        key, data = request.headers["idempotency-key"], json.loads(request.content)
        id = key if step in ("output", "dead_letter") else key.removesuffix(f":{step}")
        self._effects.begin(step, mark, {id: data})
        fault = faults.fails("steps") and faults.chance.choice(_FAULTS)
        if fault:
            fault = "refused" if faults.is_out("steps") else fault
            faults.victims.add(id)
            world.history.features.add(f"answer {fault}")
            world.history.note("  fault", fault)
        await trio.sleep(faults.seconds("call"))
        if fault == "refused":
            raise httpx.ConnectError("refused")
        if fault in (500, 503, 429, 404):
            return fault, {}
        faults.point("before a call")
        world.received[step][key] = data
        faults.point("after a call")
        await trio.sleep(5 if fault == "slow" else faults.seconds("call"))
        if fault == "lost":
            raise httpx.ReadError("reset")
        return 200, data | {"trail": f"{data.get('trail')}.{step}", "mark": mark}
