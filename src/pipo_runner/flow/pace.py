"""What the scheduler must know about each step at which units queue."""

from typing import Literal

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_lang.model.pipeline import ErrorPolicy, Pipeline
from pipo_lang.values import duration_ms, rate_of
from pipo_runner.flow.units import BATCH, DEAD_LETTER, OUTPUT, VERIFY

__all__ = ["RULES", "Pace", "Pool", "paces_of"]

RULES = "$rules"  # where units queue for a rule function

# Who makes the attempt: a function host, one of `concurrency` tasks, a thread of its own, or the
# one task that fills windows and joins.
Pool = Literal["functions", "workers", "output", "sink", "gatherer"]


@attrs.frozen
class Pace:
    pool: Pool
    rate: tuple[int, int] | None = None  # so many attempts in so many ms
    batch: tuple[int, int] | None = None  # so many units, or once the first has waited so long
    is_guarded: bool = False  # against outages
    groups: bool = False  # an attempt takes all that is ready
    is_tap: bool = False  # that groups its writes


def paces_of(pipeline: Pipeline) -> dict[str, Pace]:
    output = pipeline.output
    checking = _of_output(output.to, "output")
    writing = attrs.evolve(checking, rate=_rate(output.rate), is_guarded=True)
    paces = {RULES: Pace("functions"), OUTPUT: writing, VERIFY: checking}
    if batch := output.batch:
        size_and_wait = batch.size, duration_ms(batch.within)
        paces[BATCH] = attrs.evolve(writing, batch=size_and_wait, groups=True)
    if sink := pipeline.dead_letter:
        paces[DEAD_LETTER] = attrs.evolve(_of_output(sink.to, "sink"), is_guarded=True)
    for name, node in pipeline.nodes.items():
        if node.window or node.join:
            paces[name] = Pace("gatherer", _rate(node.rate), groups=True)
            continue
        pool: Pool = (
            "functions" if (node.tap or node.transform or "").startswith("fn.") else "workers"
        )
        writes = bool(node.tap and pool == "workers" and CATALOG.taps[node.tap].prepare)
        is_guarded = _last_word(node.on_error) != "continue"
        paces[name] = Pace(
            pool, _rate(node.rate), is_guarded=is_guarded, groups=writes, is_tap=writes
        )
    return paces


def _of_output(to: str, thread: Pool) -> Pace:
    manifest = CATALOG.outputs[to]
    return Pace(thread, groups=True) if manifest.blocks else Pace("workers", groups=manifest.groups)


def _last_word(policy: ErrorPolicy) -> str | None:
    catch_alls = (rule.then for rule in policy.rules or () if rule.then and not rule.when)
    return next(catch_alls, policy.then)


def _rate(text: str | None) -> tuple[int, int] | None:
    return rate_of(text) if text else None
