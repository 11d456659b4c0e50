"""Keep the runner's entry in the registry, by which the command line and the engine find it."""

from typing import NoReturn

import attrs
import trio

from pipo_connectors.failures import StepError
from pipo_lang.values import iso_time
from pipo_runner.control.registry import Entry, write_entry
from pipo_runner.live.parts import Parts

__all__ = ["publish"]


async def publish(
    parts: Parts, port: int | None, *, task_status: trio.TaskStatus[None]
) -> NoReturn:
    setting, home, steering, written = parts.setting, parts.setting.home, parts.steering, None
    while True:
        graph = parts.versions.in_force
        entry = Entry.of_this_process(
            pipeline=graph.plan.name,
            version=graph.version,
            file=graph.plan.file,
            socket=home.socket_of(graph.plan.name),
            listen=port,
            state=steering.state,
            started_at=iso_time(steering.started_at),
        )
        entry = attrs.evolve(
            entry,
            telegram_bots=_polled_bots(parts) or None,
            detached=setting.options.detached,
            ttl=setting.options.ttl,
            engine_id=setting.supervision.engine_id if setting.supervision else None,
        )
        if entry == written:
            await steering.changed.wait()
            continue
        try:
            await parts.threads.run(write_entry, home, entry)
        except StepError as error:  # a full disk must not keep a backlog from being delivered
            parts.log.warn(f"the registry entry is not up to date: {error.message}")
        if written is None:
            task_status.started()
        written = entry


def _polled_bots(parts: Parts) -> list[str]:
    blocks = parts.versions.in_force.pipeline.named_inputs
    polling = [name for name, block in blocks.items() if block.via == "telegram"]
    return [input.bot_id for name, (input, _) in parts.sources.inputs.items() if name in polling]
