"""Destinations that fail on cue, and what a run against one leaves to look at."""

import json
from itertools import pairwise

import httpx
import pytest
import trio

from tests.support.virtual import PUSH, URL, Endpoint, running, to_http

TAP = {"tap": "http", "with": {"url": URL + "tap"}}
ASK = {"transform": "http", "with": {"url": URL + "ask"}}
REFUSED = httpx.ConnectError("refused")
TIMED_OUT = httpx.ReadTimeout("slow")
NOON = "Fri, 15 Jan 2027 12:00:00 GMT"


def answering(*answers, takes=0):
    """Gives these answers one by one, and then keeps to the last."""
    left = list(answers)
    return Endpoint(lambda seen: left.pop(0) if len(left) > 1 else left[0], takes=takes)


def asking_to_wait(retry_after):
    return httpx.Response(429, headers={"retry-after": retry_after, "date": NOON})


def waits(endpoint):
    return [later.at - earlier.at for earlier, later in pairwise(endpoint.seen)]


def about(seconds):
    """The runner's clock counts whole milliseconds."""
    return pytest.approx(seconds, abs=0.01)


async def run_for(seconds, workspace, endpoint, *packets, **setting):
    """Start, push each packet, let the time pass and drain. Gives the packets' ids."""
    async with running(workspace, endpoint, **setting) as live:
        ids = [await live.push(data) for data in packets]
        await trio.sleep(seconds)
    return ids


async def write_one(workspace, on_error, *answers, seconds=200, **keys):
    """One packet meets these answers at the output. Gives the endpoint."""
    endpoint = answering(*answers)
    workspace.define(input=PUSH, output=to_http(on_error=on_error), **keys)
    await run_for(seconds, workspace, endpoint, {"n": 1})
    return endpoint


async def stats(live):
    return (await live.do("status"))["stats"]


async def apply(live, workspace):
    return await live.do("apply", source=workspace.file.read_text())


def error_of(workspace):
    return workspace.units()[0]["error"]


def records(workspace, name):
    return [json.loads(line) for line in workspace.text(name).splitlines()]
