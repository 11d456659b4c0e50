"""Put files before a runner on the virtual clock, and read what reached its file output."""

import json

import trio

from tests.support.virtual import running


def append(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def arrived(workspace, name="out.txt"):
    path = workspace.folder / name
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []  # whole lines only
    return [json.loads(line)["data"] for line in lines]


async def run_briefly(workspace, **setting):
    async with running(workspace, **setting):
        await trio.sleep(3)
