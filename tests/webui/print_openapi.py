"""Print a real engine's OpenAPI document, from which the dashboard's types are made."""

import tempfile
from pathlib import Path

import trio

from tests.support.api import owned
from tests.support.engine import Site


async def main():
    with tempfile.TemporaryDirectory() as folder:
        async with owned(Site(Path(folder))) as (_, client):
            print((await client.get("/api/openapi.json")).raise_for_status().text)


if __name__ == "__main__":
    trio.run(main)
