"""Compare files that are checked at once: ports, bots and the two ends of each chain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pipo_lang.checking.checker import Checked
from pipo_lang.checking.findings import Finding, located
from pipo_lang.checking.links import (
    RECEIVER,
    Bot,
    bots_of,
    ports_of,
    receiver_of,
    receivers_of,
    senders_of,
)
from pipo_lang.diagnostics import Diagnostic
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.wording import clipped, quoted

__all__ = ["check_together"]

_Pipelines = Mapping[str, Pipeline]
_Findings = Iterator[tuple[str, Finding]]


def check_together(files: Mapping[str, Checked]) -> dict[str, list[Diagnostic]]:
    """For every file, the warnings that only the others reveal; its own are not repeated.

    Files with errors are not compared. Of two that clash, the later in `files` is warned.
    """
    pipelines = {file: each.pipeline for file, each in files.items() if each.ok and each.pipeline}
    findings: dict[str, list[Finding]] = {file: [] for file in files}
    for rule in (_ports_differ, _bots_differ, _chain_ends_agree, _chains_end):
        for file, finding in rule(pipelines):
            findings[file].append(finding)
    return {file: located(found, files[file].document) for file, found in findings.items()}


def _ports_differ(pipelines: _Pipelines) -> _Findings:
    owners: dict[int, str] = {}
    for file, pipeline in pipelines.items():
        for path, port in ports_of(pipeline):
            if (owner := owners.setdefault(port, file)) != file:
                message = f"port {port} is already used by {clipped(owner, 200)}"
                hint = "choose another port, or the two cannot run at the same time"
                yield file, Finding("P039", path, message, hint=hint)


def _bots_differ(pipelines: _Pipelines) -> _Findings:
    owners: dict[Bot, str] = {}
    for file, pipeline in pipelines.items():
        for path, bot in bots_of(pipeline):
            if (owner := owners.setdefault(bot, file)) != file:
                message = f"{bot.shown} is already polled by {clipped(owner, 200)}"
                hint = "a bot has one reader at a time; name another with 'bot'"
                yield file, Finding("P056", path, message, hint=hint, at="key")


def _chain_ends_agree(pipelines: _Pipelines) -> _Findings:
    # Two files may share a name, as drafts do. Then it is enough that one of them agrees.
    senders: dict[str, set[str]] = defaultdict(set)
    receivers: dict[str, set[str]] = defaultdict(set)
    for pipeline in pipelines.values():
        senders[pipeline.name].update(sender for _, sender in senders_of(pipeline))
        receivers[pipeline.name].update(receiver for _, receiver in receivers_of(pipeline))
    for file, pipeline in pipelines.items():
        name = pipeline.name
        for path, receiver in receivers_of(pipeline):
            if receiver in senders and name not in senders[receiver]:
                message = f"{quoted(receiver)} does not accept packets from {quoted(name)}"
                hint = (
                    f"give it an input with via: pipeline, and list {quoted(name)} in its with.from"
                )
                yield file, Finding("P064", path, message, hint=hint)
        for path, sender in senders_of(pipeline):
            if sender in receivers and name not in receivers[sender]:
                message = f"{quoted(sender)} does not send to {quoted(name)}"
                hint = "point its output here with to: pipeline, or remove it from this list"
                yield file, Finding("P064", path, message, hint=hint)


def _chains_end(pipelines: _Pipelines) -> _Findings:
    receivers = {p.name: to for p in pipelines.values() if (to := receiver_of(p)) is not None}
    cycles = _cycles(receivers)
    for file, pipeline in pipelines.items():
        if pipeline.name in cycles and receiver_of(pipeline) == receivers[pipeline.name]:
            message = f"this pipeline is part of a cycle: {cycles[pipeline.name]}"
            hint = "end the chain in another output, or filter so that no packet goes round again"
            yield file, Finding("P064", RECEIVER, message, hint=hint)


def _cycles(receivers: Mapping[str, str]) -> dict[str, str]:
    """Each name on a cycle, with that cycle as text. One output each makes this a single pass."""
    cycles: dict[str, str] = {}
    visited: set[str] = set()
    for name in receivers:
        trail = []
        while name in receivers and name not in visited:
            visited.add(name)
            trail.append(name)
            name = receivers[name]
        if name in trail:
            cycle = trail[trail.index(name) :]
            cycles.update(dict.fromkeys(cycle, clipped(" → ".join([*cycle, name]), 200)))
    return cycles
