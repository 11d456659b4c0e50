"""The longest key, and how many packets' objects are remembered."""

from types import SimpleNamespace

import trio

from pipo_connectors.s3.batches import Batches
from pipo_connectors.s3.keys import key_fault


class Marks(dict):
    async def load(self, target):
        return {key: mark for key, mark in self.items() if mark is not None}

    async def save(self, marks):
        self.update(marks)


def test_a_key_may_have_1024_bytes():
    assert key_fault("é" * 512) is None
    assert "1,024 bytes" in key_fault("é" * 512 + "x")


async def test_the_objects_of_the_last_20000_packets_are_remembered_across_a_restart():
    marks = Marks()

    async def objects_after_a_restart():
        batches = Batches("bucket", marks, SimpleNamespace(lock=trio.Lock))
        return batches, await batches.earlier_keys(["a0", "b0", "c0"])

    batches, _ = await objects_after_a_restart()
    for key in "ab":
        await batches.note(key, [f"{key}{n}" for n in range(10_000)])
    batches, known = await objects_after_a_restart()
    assert known == ["a", "b", None]
    await batches.note("c", ["c0"])
    assert (await objects_after_a_restart())[1] == [None, "b", "c"]
