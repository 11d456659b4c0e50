"""Which function answers each operation."""

import pkgutil
from collections.abc import Callable
from functools import cache, partial

from pipo_lang.values import Value
from pipo_runner.live.operating import controls, dead_letters, packets, reruns, triggering
from pipo_runner.live.operating.applying import Applying
from pipo_runner.live.operating.looking import Looking
from pipo_runner.live.parts import Parts
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(parts: Parts, looking: Looking) -> dict[str, Handler]:
    applying = Applying(parts)
    proposing = cache(
        lambda: pkgutil.resolve_name(f"{__package__}.proposing:Proposing")(parts, applying)
    )
    changes = (
        *(controls.pause, controls.resume, controls.drain, controls.stop),
        *(packets.push, triggering.trigger, packets.ack, packets.resolve),
        *(dead_letters.replay, dead_letters.purge, reruns.rerun),
    )
    reads = (
        *("events", "packets", "dlq", "packet", "version", "diff"),
        *("dlq_groups", "payloads", "policy", "proposals", "proposal"),
    )
    return {
        "hello": looking.hello,
        "status": looking.status,
        "versions": looking.versions,
        "series": looking.series,
        **{name: partial(looking.read, name) for name in reads},
        **{name: partial(looking.read_with_meter, name) for name in ("graph", "activity")},
        **{change.__name__: partial(change, parts) for change in changes},
        **{name: partial(_in_a_chain, name, parts) for name in ("deliver", "outcomes")},
        "apply": applying.apply,
        "rollback": applying.rollback,
        **{
            name: partial(_of_a_proposal, name, proposing)
            for name in ("propose", "apply_proposal", "reject_proposal")
        },
    }


async def _in_a_chain(op: str, parts: Parts, args: object, progress: Progress) -> Value:
    """Most runners are in none, and never load this."""
    return await pkgutil.resolve_name(f"{__package__}.chains:{op}")(parts, args, progress)


async def _of_a_proposal(
    op: str, proposing: Callable[[], object], args: object, progress: Progress
) -> Value:
    """Most runners never get one, and never load this."""
    return await getattr(proposing(), op)(args, progress)
