"""Rules about what may follow a failure, and what agents are allowed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.hooks import policies_of
from pipo_lang.checking.subject import Subject
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.actions import IN_NODE, KEEPING
from pipo_lang.wording import dotted, listed

_DRY_RUN = re.compile(r"last\s+([1-9][0-9]{0,2}|1000)")


class _Hook(NamedTuple):
    path: KeyPath
    then: str | None
    allowed: tuple[str, ...]


def actions_suit_their_hooks(subject: Subject) -> Iterator[Finding]:
    for path, then, allowed in _hooks(subject):
        if then is not None and then not in allowed:
            yield Finding(
                "P033",
                (*path, "then"),
                f"{dotted(path)} cannot end in '{then}'",
                hint="remove 'then', since an invalid packet is always rejected, or use agent"
                if allowed == ("agent",)
                else f"use {listed(allowed)}",
            )


def agent_has_control(subject: Subject) -> Iterator[Finding]:
    agent, stall = subject.pipeline.agent, subject.pipeline.delivered.stall
    if agent.control:
        return
    handovers = [(*hook.path, "then") for hook in _hooks(subject) if hook.then == "agent"]
    if stall and stall.then == "agent":
        handovers.append(("delivered", "stall", "then"))
    if agent.on_stall == "handle":
        handovers.append(("agent", "on_stall"))
    for path in handovers:
        yield Finding(
            "P034",
            path,
            "this hands over to an agent, but agents may not operate this pipeline",
            hint="add agent: {control: true} at the top level, or choose another action",
        )


def dry_run_is_readable(subject: Subject) -> Iterator[Finding]:
    verify = subject.pipeline.agent.verify
    if verify is not None and not _DRY_RUN.fullmatch(verify.strip()):
        yield Finding(
            "P055",
            ("agent", "verify"),
            "agent.verify must be 'last' and a number from 1 to 1000",
            hint="write, for example, verify: last 20",
        )


def _hooks(subject: Subject) -> Iterator[_Hook]:
    pipeline = subject.pipeline
    for hook in policies_of(pipeline):
        yield _Hook(hook.path, hook.policy.then, hook.allowed)
        yield from (_Hook(path, rule.then, hook.allowed) for path, rule in hook.rules())
    for path, input_ in subject.inputs.items():
        yield _Hook((*path, "on_invalid"), input_.on_invalid.then, ("agent",))
    for name, node in pipeline.nodes.items():
        if node.loop:
            yield _Hook(("nodes", name, "loop"), node.loop.then, IN_NODE)
    yield _Hook(("output", "on_invalid"), pipeline.output.on_invalid.then, KEEPING)
