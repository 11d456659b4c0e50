"""The http output's peer: post records from a loop, with one httpx client for each worker."""

import ssl
import sys
import time
from pathlib import Path

import httpx
import trio

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command, run_to_end
from benchmarks.operating.workplace import workplace

__all__ = ["time_bare_httpx"]


def time_bare_httpx(concurrency: int, *, records: int, data: Path) -> float:
    with workplace(data) as place:
        place.sink.open()
        arguments = [sys.executable, "-m", __spec__.name, place.sink.port, concurrency, records]
        run_to_end(Command(arguments), folder=Path(__file__).parents[2], log=place.log, timeout=600)
        if len(place.sink.bodies) != records:
            raise WrongResult(f"{len(place.sink.bodies):,} of {records:,} requests arrived")
        return records / float(place.log.read_text())


async def _post_all(port: int, concurrency: int, records: int) -> float:
    unsent, context = iter(range(records)), ssl.create_default_context()

    async def work() -> None:
        async with httpx.AsyncClient(verify=context, trust_env=False) as client:
            for n in unsent:
                record = {"n": str(n), "name": "Ada 123", "bio": "mathematician"}
                (await client.post(f"http://127.0.0.1:{port}/", json=record)).raise_for_status()

    began = time.monotonic()
    async with trio.open_nursery() as workers:
        for _ in range(concurrency):
            workers.start_soon(work)
    return time.monotonic() - began


if __name__ == "__main__":
    print(trio.run(_post_all, *map(int, sys.argv[1:])))
