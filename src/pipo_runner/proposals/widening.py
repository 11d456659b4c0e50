"""Say, in words, what a change would let a pipeline do that its base could not.

The grants name only hosts, folders and programs. Whatever they cannot vouch for counts as wider.
"""

import os
from collections.abc import Iterator, Sequence

from pipo_connectors.manifest import Grant
from pipo_lang.checking.hooks import functions_of
from pipo_lang.values import Value
from pipo_runner.compiler.effects import effects_of
from pipo_runner.compiler.grants import PIPELINE
from pipo_runner.proposals.edits import Edit
from pipo_runner.proposals.layout import Layout, is_cosmetic, is_pacing

__all__ = ["changed_files", "widenings"]

_GUARDED_KEYS = {
    "dead_letter": "it changes where dead letters are sent",
    "retention": "it changes retention, which can delete stored packets",
}
_GRAVE = {"run": "runs a program", "secret": "reads a secret", "spend": "spends money"}
_OUTWARD = frozenset({"call", "connect", "bot", "mail", "send", "read", "write", "work"})
# If packets choose such a target, so does whoever shapes the packets.
_AIMED_BY_PACKETS = frozenset({"run", "work", "call", "connect", "mail", "read", "spend"})
_SETTING_THE_TRAFFIC = ("from", "loop", "filter", "route", "dedupe", "validate", "schema")
_ACTION_OF = {"pause": "pause", "halt": "stop"}


def widenings(old: Layout, new: Layout, edits: Sequence[Edit]) -> Iterator[str]:
    yield from _added_effects(old, new)
    yield from (f"it brings in {name}, which has changed" for name in changed_files(old, new))
    if new.pipeline.buffer.max > old.pipeline.buffer.max:
        yield f"it lets {new.pipeline.buffer.max:,} packets wait on disk"
    for edit in edits:
        if not is_cosmetic(edit):
            yield from _of_the_pipeline(edit, old, new)
            for layout in (old, new):
                yield from _of_the_step(edit, layout)
                yield from _of_later_steps(edit, layout)


def changed_files(old: Layout, new: Layout) -> list[str]:
    """Those that both versions name, and that somebody has edited on disk in between."""
    was, is_now = (
        {os.path.normpath(name): digest for name, digest in each.plan.files.items()}
        for each in (old, new)
    )
    return [name for name, digest in is_now.items() if was.get(name, digest) != digest]


def _added_effects(old: Layout, new: Layout) -> Iterator[str]:
    def is_added(step: str, grant: Grant) -> bool:
        if grant.kind == "javascript" or grant in old.plan.grants.get(step, ()):
            return False
        # What is declared and no longer used by any step moves to the pipeline itself.
        declared = {"secret": old.pipeline.secrets, "variable": old.pipeline.env}
        return not (step == PIPELINE and grant.target in declared.get(grant.kind, ()))

    added = {
        step: [grant for grant in each if is_added(step, grant)]
        for step, each in new.plan.grants.items()
    }
    for effect in effects_of(new.pipeline, added):
        yield f"{effect.place} now {effect.kind.replace('_', ' ')}: {effect.target}"


def _of_the_pipeline(edit: Edit, old: Layout, new: Layout) -> Iterator[str]:
    key = edit.path[0]
    if key in _GUARDED_KEYS:
        yield _GUARDED_KEYS[key]
    if key == "fn" and (_is_python(old) or _is_python(new)):
        yield "it changes which Python module runs"
    if key == "errors":
        yield from _of_inherited_policy(edit, old, new)
    for then, action in _ACTION_OF.items():
        is_added = then in _thens(edit.path[-1], edit.new)
        if is_added and action not in old.pipeline.agent.actions:
            yield f"{edit.name} can {then} the pipeline, and agent.actions lacks '{action}'"


def _of_inherited_policy(edit: Edit, old: Layout, new: Layout) -> Iterator[str]:
    if edit.path[1:2] in (("retry",), ("rules",)):
        for step, grants in new.plan.grants.items():
            if any(grant.kind == "spend" for grant in grants):
                yield f"it changes how often nodes.{step} is retried, which spends money"
    for layout in (old, new):
        if edit.path[1:2] == ("rules",) and _calls_python(layout, edit):
            yield "it changes errors.rules, which call Python code"


def _of_the_step(edit: Edit, layout: Layout) -> Iterator[str]:
    if not layout.step(edit.part):
        return
    kinds, node = {grant.kind for grant in layout.grants(edit.part)}, layout.node(edit.part)
    if node and node.agent and edit.within == ("with", "prompt"):
        if node.with_.get("allow_tools"):
            yield f"it changes {edit.name}, which instructs a program that may use tools"
        kinds &= {"secret"}
    if deed := next((words for kind, words in _GRAVE.items() if kind in kinds), None):
        yield f"it changes {edit.name}, and that step {deed}"
    elif _calls_python(layout, edit):
        yield f"it changes {edit.name}, and that step calls Python code"
    elif node and (kinds & _OUTWARD or node.tap == "emit") and not _is_timing(edit):
        yield f"it changes {edit.name}, and that step reaches outside the pipeline"


def _of_later_steps(edit: Edit, layout: Layout) -> Iterator[str]:
    step, node = layout.step(edit.part), layout.node(edit.part)
    if not step or is_pacing(edit) or (node and node.tap and edit.within[:1] == ("with",)):
        return
    if edit.within:
        sets_traffic = edit.within[0] in _SETTING_THE_TRAFFIC
    else:
        sets_traffic = bool(node and (node.filter or node.route or node.loop))
    later = layout.from_there(step)
    for name in (each for each in later[1:] if each in layout.pipeline.nodes):
        if sets_traffic and any(grant.kind == "spend" for grant in layout.plan.grants[name]):
            yield f"it can send more packets to nodes.{name}, which spends money"
    for name in later[1:]:
        grants = layout.plan.grants.get("$output" if name == "output" else name, ())
        if any(grant.kind in _AIMED_BY_PACKETS and not grant.whole for grant in grants):
            place = name if name == "output" else f"nodes.{name}"
            yield f"it changes the packets that choose what {place} reaches"
        elif _hands_packets_to_a_program(layout, name):
            yield f"it changes the packets that instruct the program of nodes.{name}"


def _hands_packets_to_a_program(layout: Layout, name: str) -> bool:
    """As arguments, variables or a prompt: each can be a command, a path or a URL."""
    if not any(grant.kind == "run" for grant in layout.plan.grants.get(name, ())):
        return False
    settings = layout.pipeline.nodes[name].with_
    keys = ("args", "env", "prompt") if settings.get("allow_tools") else ("args", "env")
    return any(path[0] == "data" for path in layout.reads([settings.get(key) for key in keys]))


def _is_timing(edit: Edit) -> bool:
    return is_pacing(edit) or edit.within == ("with", "timeout")


def _is_python(layout: Layout) -> bool:
    return any(grant.kind == "python" for grant in layout.plan.grants.get(PIPELINE, ()))


def _calls_python(layout: Layout, edit: Edit) -> bool:
    places = (path[: len(edit.part)] for path, _ in functions_of(layout.pipeline))
    return _is_python(layout) and edit.part in places


def _thens(key: str, value: Value) -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _thens(name, member)
    elif isinstance(value, list):
        for member in value:
            yield from _thens(key, member)
    elif key == "then":
        yield value
