"""What the tests of the input share."""

import json

import trio

from tests.support.workspace import to_file


def to_lines(name="delivered"):
    return to_file(f"{name}.jsonl")


def delivered(workspace, name="delivered"):
    path = workspace.folder / f"{name}.jsonl"
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line)["data"] for line in lines]


def numbered(values, **fields):
    return [{"value": json.dumps(value), **fields} for value in values]


async def figures(live):
    return (await live.do("status"))["partitions"]


async def figures_until(live, condition):
    """Wait until the runner holds partitions, and their figures in its status are so."""
    with trio.fail_after(60):
        while not ((held := await figures(live)) and condition(held)):  # noqa: ASYNC110
            await trio.sleep(0.02)
    return held
