"""A node made ready to run: its expressions and templates as closures, its edges as names."""

from collections.abc import Callable, Mapping
from typing import Literal

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Manifest, Note
from pipo_connectors.outputs import Prepare
from pipo_lang.expressions.closures import Compiled, Scope, compile_expression
from pipo_lang.model import pipeline as model
from pipo_lang.schemas import compile_schema
from pipo_lang.templates.json_results import compile_json
from pipo_lang.values import Value
from pipo_runner.flow.conditions import Condition, condition_of
from pipo_runner.flow.gathering.terms import Terms, terms_of
from pipo_runner.flow.policy import Policy, actions_in, policy_from
from pipo_runner.plan import Plan

__all__ = ["Choice", "Effect", "Node", "Readers", "Split", "Tap", "Transform", "compile_node"]

Readers = tuple[str, ...]  # the cursors of the steps that read a source


@attrs.frozen(kw_only=True)
class Choice:
    """A route or a filter: (branch name, condition, readers). The first true one is taken."""

    branches: list[tuple[str | None, Compiled, Readers]]


@attrs.frozen(kw_only=True)
class Transform:
    settings: Compiled
    apply: Callable[[Value, Value], Value]


@attrs.frozen(kw_only=True)
class Tap:
    settings: Compiled
    note: Callable[[Value, Value], Note]


@attrs.frozen(kw_only=True)
class Effect:
    """Work that a driver has to do."""

    kind: Literal["tap", "transform", "agent"]
    action: str  # as written: a connector's name, or fn.<name>
    settings: Compiled | None  # a function has none
    prepare: Prepare | None = None  # of a tap that writes as an output does


@attrs.frozen
class Split:
    source: str
    elements: Compiled


@attrs.frozen(kw_only=True)
class Loop:
    back_to: str
    until: Compiled
    max: int
    on_max: Policy


@attrs.frozen(kw_only=True)
class Node:
    work: Choice | Transform | Tap | Effect | Split | Terms
    into: str | None
    readers: Readers
    on_error: Policy
    loop: Loop | None
    condition: Condition | None
    mismatch: Callable[[Value], str | None] | None  # judges an agent's answer
    needs_permit: bool  # it is pure, yet has a rate


def compile_node(
    name: str,
    pipeline: model.Pipeline,
    plan: Plan,
    readers: Mapping[str, Readers],
    *,
    taps_are_effects: bool,
) -> Node:
    node, parse = pipeline.nodes[name], plan.parse
    on_error = attrs.evolve(
        policy_from(node.on_error, pipeline.errors, parse=parse),
        actions=actions_in(pipeline, node.actions),
        takes_data=bool(node.transform or node.agent),
    )
    work: Choice | Transform | Tap | Effect | Split | Terms
    if node.tap or node.transform or node.agent:
        work = _action(node, plan, taps_are_effects=taps_are_effects)
    elif node.split is not None:
        work = Split(node.split, compile_json(parse(node.split)))
        on_error = on_error.without_retries()
    elif node.window or node.join:
        work, on_error = terms_of(name, pipeline, parse), on_error.without_retries()
    else:
        work = _choice(name, node, plan, readers)
        on_error = on_error.without_retries()
    loop = None
    if node.loop:
        loop = Loop(
            back_to=node.loop.back_to,
            until=compile_expression(parse(node.loop.until)),
            max=node.loop.max,
            on_max=Policy(then=node.loop.then, message=on_error.message),
        )
    return Node(
        work=work,
        into=node.into,
        readers=readers.get(name, ()),
        on_error=on_error,
        loop=loop,
        condition=condition_of(name, node.when, node.dedupe, plan),
        mismatch=compile_schema(plan.schemas[node.with_["schema"]]) if node.agent else None,
        needs_permit=bool(node.rate) and not isinstance(work, Effect),
    )


def _choice(name: str, node: model.Node, plan: Plan, readers: Mapping[str, Readers]) -> Choice:
    if node.filter is not None:
        return Choice(branches=[(None, compile_expression(plan.parse(node.filter)), readers[name])])
    assert node.route
    return Choice(
        branches=[
            (
                branch,
                _always if condition == "else" else compile_expression(plan.parse(condition)),
                readers.get(f"{name}.{branch}", ()),
            )
            for branch, condition in node.route.items()
        ]
    )


def _action(node: model.Node, plan: Plan, *, taps_are_effects: bool) -> Transform | Tap | Effect:
    def settings_of(manifest: Manifest) -> Compiled:
        return manifest.compile(node.with_, plan.parse)

    if node.agent:
        settings = settings_of(CATALOG.agents[node.agent])
        return Effect(kind="agent", action=node.agent, settings=settings)
    action = node.tap or node.transform or ""
    kind: Literal["tap", "transform"] = "tap" if node.tap else "transform"
    if action.startswith("fn."):
        return Effect(kind=kind, action=action, settings=None)
    if node.tap:
        settings = settings_of(tap := CATALOG.taps[action])
        if tap.note and not taps_are_effects:
            return Tap(settings=settings, note=tap.note)
        return Effect(kind=kind, action=action, settings=settings, prepare=tap.prepare)
    settings = settings_of(transform := CATALOG.transforms[action])
    if transform.apply:
        return Transform(settings=settings, apply=transform.apply)
    return Effect(kind=kind, action=action, settings=settings)


def _always(scope: Scope) -> bool:
    return True
