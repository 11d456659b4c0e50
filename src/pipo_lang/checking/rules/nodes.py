"""Rules about one node at a time: its id, its kind and what that kind names."""

import re
from collections.abc import Iterator

from pipo_lang.checking.blocks import NODE_KINDS, Block, breakage_of, choices_for, kinds_of
from pipo_lang.checking.findings import Finding
from pipo_lang.checking.subject import Subject
from pipo_lang.checking.suggestions import suggest
from pipo_lang.model.catalog import PROGRAM_AGENTS
from pipo_lang.model.fields import FUNCTION_REFERENCE
from pipo_lang.wording import listed, quoted


def ids_are_free(subject: Subject) -> Iterator[Finding]:
    for name in ("input", "output"):
        if name in subject.pipeline.nodes:
            yield Finding(
                "P015",
                ("nodes", name),
                f"a node cannot be called '{name}'",
                hint="rename it after what it does",
                at="key",
            )


def have_one_kind(subject: Subject) -> Iterator[Finding]:
    for name, node in subject.definition.get("nodes", {}).items():
        kinds = kinds_of(node)
        if len(kinds) != 1:
            yield Finding(
                "P036",
                ("nodes", name),
                f"the node {quoted(name)} has {listed(kinds, 'and') or 'no kind'}",
                hint="keep one, and move the rest to nodes of their own"
                if kinds
                else f"add one of {listed(NODE_KINDS)}",
                at="key",
            )


def actions_exist(subject: Subject) -> Iterator[Finding]:
    for block in subject.blocks:
        if block.step[0] != "nodes" or block.declaration:
            continue
        if block.verb == "agent" or not re.fullmatch(FUNCTION_REFERENCE, block.name):
            yield _unknown_action(block, subject)


def else_comes_last(subject: Subject) -> Iterator[Finding]:
    for name, node in subject.pipeline.nodes.items():
        for branch, condition in list((node.route or {}).items())[:-1]:
            if condition == "else":
                yield Finding(
                    "P017",
                    ("nodes", name, "route", branch),
                    f"the branch {quoted(branch)} takes every packet, so none gets further",
                    hint="move the 'else' branch to the end",
                )


def spending_is_capped(subject: Subject) -> Iterator[Finding]:
    for name, node in subject.pipeline.nodes.items():
        is_metered = node.agent in subject.catalog.agents and node.agent not in PROGRAM_AGENTS
        if is_metered and subject.pipeline.agent_budget is None:
            yield Finding(
                "P053",
                ("nodes", name, "agent"),
                f"this pipeline sets no cap of its own on what the node {quoted(name)} may spend",
                hint="add a cap in US dollars at the top level: agent_budget: {per_day: 5}",
            )


def _unknown_action(block: Block, subject: Subject) -> Finding:
    if broken := breakage_of(block, subject.definition, subject.catalog):
        return Finding("P030", (*block.step, block.verb), broken.message, hint=broken.hint)
    choices = list(choices_for(block.verb, subject.definition, subject.catalog))
    if block.verb != "agent":
        choices.append("fn.<name>")
    return Finding(
        "P030",
        (*block.step, block.verb),
        f"there is no {block.verb} called {quoted(block.name)}",
        hint=suggest(block.name, choices, otherwise="no agent provider is available"),
    )
