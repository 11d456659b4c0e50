"""What every output promises, whatever it writes to.

Subclass `OutputContract` under a name that begins with `Test`, and give it a `destination`
fixture that returns a `Destination` which is still empty. The runner is whole and its journal
real. Each packet is an object with an integer `id` and a string `text`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import trio

from pipo_sdk.testing.suite import Suite, called, called_aside, restart_hook
from pipo_sdk.testing.workspace import Block, Workspace, http, until

__all__ = ["Destination", "OutputContract", "ServerOutputContract"]


@attrs.define(kw_only=True)
class Destination:
    output: Block  # the pipeline's output block
    read: Callable[[], Any]  # the data of all that has arrived, oldest first; may be async
    setting: Block = attrs.Factory(dict)  # for the runner, such as its `environ`
    keys: Block = attrs.Factory(dict)  # further keys of the pipeline, such as `secrets`
    overlaps: bool = False  # writes are in order only with `concurrency: 1`
    replaces: bool = False  # a packet that is written again takes the place of its first record
    keeps_nul: bool = True  # False if the destination has no way to hold U+0000
    longest_text: int = 200_000
    many: int = 300  # packets that arrive at once
    # Stops the server, starts it again, and returns once it answers. It may block or be async.
    restart: Callable[[], Any] | None = None
    may_repeat: bool = False  # a write that the restart cut short can arrive twice

    def define(self, workspace: Workspace, *, in_order: bool = False, **keys: Any) -> Workspace:
        one_by_one = {"concurrency": 1} if in_order and self.overlaps else {}
        usual: Block = {"output": self.output, **one_by_one, **self.keys}
        return workspace.define(**usual | keys)

    async def records(self) -> Sequence[Mapping[str, Any]]:
        return list(await called(self.read))

    async def ids(self) -> list[int]:
        return [int(record["id"]) for record in await self.records()]


class OutputContract(Suite):
    async def test_values_arrive_unchanged(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        texts = ["007", 'a,"b"\r\nc', "nul\0nul", "é🍋\u2028", "'); drop table rows; --"]
        texts = [text for text in texts if destination.keeps_nul or "\0" not in text]
        texts.append("x" * destination.longest_text)
        await destination.define(workspace, in_order=True).deliver(
            *({"id": 9007199254740993, "text": text} for text in texts), **destination.setting
        )
        assert [(str(row["id"]), row["text"]) for row in await destination.records()] == [
            ("9007199254740993", text) for text in texts
        ]

    async def test_groups_and_restarts_keep_each_packet_once_and_in_order(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        many = destination.many
        destination.define(workspace, in_order=True, input=http("csv"))
        for ids in (range(many), range(many, many + 7)):
            async with workspace.running(**destination.setting) as live:
                await live.post(content="id,text\n" + "".join(f"{id},same\n" for id in ids))
        assert await destination.ids() == list(range(many + 7))
        assert set(workspace.states()) == {"delivered"}

    async def test_masking_does_not_change_what_is_delivered(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        destination.define(workspace, secrets=destination.keys.get("secrets", {}) | {"s": "env:S"})
        environ = destination.setting.get("environ", {}) | {"S": "a long secret"}
        setting = destination.setting | {"environ": environ}
        await workspace.deliver({"id": 1, "text": "a long secret"}, **setting)
        assert (await destination.records())[0]["text"] == "a long secret"

    async def test_a_first_packet_without_an_optional_field_does_not_fail_the_rest(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        data = {"id": "${data.id}", "text": "${data.text}"}
        nodes = {"shape": {"transform": "map", "with": {"data": data}}, "pass": {"filter": "true"}}
        destination.define(workspace, in_order=True, nodes=nodes)
        await workspace.deliver({"id": 1}, {"id": 2, "text": "here"}, **destination.setting)
        assert [row.get("text") or None for row in await destination.records()] == [None, "here"]

    async def test_a_rerun_writes_again(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        async with destination.define(workspace).running(**destination.setting) as live:
            id = await live.accept({"id": 1, "text": "same"})
            await until(lambda: workspace.states() == ["delivered"])
            await live.do("rerun", from_="output", ids=[id])
        assert workspace.states() == ["delivered"]
        assert len(await destination.records()) == (1 if destination.replaces else 2)


class ServerOutputContract(OutputContract):
    """For an output that keeps a connection: its `Destination` also has a `restart`."""

    async def test_a_server_that_restarts_mid_run_gets_every_packet(
        self, workspace: Workspace, destination: Destination
    ) -> None:
        restart = restart_hook(destination.restart)
        patient = {"retry": 100, "backoff": "fixed", "delay": "300ms"}
        output = {"on_error": patient} | destination.output
        destination.define(workspace, in_order=True, output=output)
        sent: list[int] = []
        async with workspace.running(**destination.setting) as live:

            async def send(how_many: int, *, apart: float = 0) -> None:
                for _ in range(how_many):
                    await live.accept({"id": len(sent), "text": "same"})
                    sent.append(len(sent))
                    await trio.sleep(apart)

            await send(3)
            await until(lambda: set(workspace.states()) == {"delivered"})
            async with trio.open_nursery() as nursery:
                nursery.start_soon(called_aside, restart)
                await send(20, apart=0.02)
            await send(3)
            await until(lambda: set(workspace.states()) == {"delivered"}, seconds=60)
        ids = await destination.ids()
        # A packet that waits for a retry may be overtaken.
        assert sorted(set(ids) if destination.may_repeat else ids) == sent
