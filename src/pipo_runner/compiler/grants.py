"""Work out what each step may reach, from the file alone.

Whatever is in doubt is granted in its wider form, so the list never shows less than can happen.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.syntax import Parse, Tree, paths_in
from pipo_lang.model.pipeline import Node, Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.templates import blank_slots, expressions_in, openings, outlines
from pipo_lang.values import Value
from pipo_runner.flow.units import DEAD_LETTER, OUTPUT, VERIFY

__all__ = ["PIPELINE", "grants_of", "trees_in"]

PIPELINE = "$pipeline"  # holds the grants that belong to no one step

_ORIGIN = re.compile(r"(?P<scheme>[^/?#]*://)?([^/?#]*@)?(?P<host>[^/?#]*)")
_SERVER = re.compile(r"(?s)(?P<scheme>[\w+.-]+://)?(?P<rest>.*?)(?P<query>\?\w+=.*)?")
_PLACE_IN_QUERY = re.compile(r"(?<=[?&])(host|hostaddr|port|dbname)=[^&]*")


def grants_of(pipeline: Pipeline, parse: Parse) -> dict[str, list[Grant]]:
    """`parse` looks up the file's own expressions, and raises `KeyError` for any other text."""
    grants = _of_connectors(pipeline, parse)
    steps = {
        **pipeline.named_inputs,
        **pipeline.nodes,
        OUTPUT: pipeline.output,
        VERIFY: pipeline.delivered,
        **({DEAD_LETTER: pipeline.dead_letter} if pipeline.dead_letter else {}),
        PIPELINE: (pipeline.errors, pipeline.lifetime, pipeline.order_by),
    }
    for name, step in steps.items():
        grants.setdefault(name, []).extend(_values_read(step, list(pipeline.secrets), parse))

    # A start reads what is declared, whether or not a step uses it.
    used = {grant for each in grants.values() for grant in each}
    declared = [Grant("secret", name) for name in pipeline.secrets]
    declared += [Grant("variable", name) for name in pipeline.env]
    grants[PIPELINE] += [grant for grant in declared if grant not in used]
    if module := pipeline.fn:
        grants[PIPELINE].append(Grant("python" if module.endswith(".py") else "javascript", module))
    return {name: list(dict.fromkeys(each)) for name, each in grants.items()}


def _of_connectors(pipeline: Pipeline, parse: Parse) -> dict[str, list[Grant]]:
    grants = {
        name: list(_narrowed(CATALOG.inputs[block.via], block.with_, parse))
        for name, block in pipeline.named_inputs.items()
    }
    watched = [
        g.target for each in grants.values() for g in each if g.kind == "read" and not g.whole
    ]

    def of_step(manifest: Manifest | None, settings: dict[str, Value]) -> list[Grant]:
        own = list(_narrowed(manifest, settings, parse)) if manifest else []
        # A path that is all packet data is commonly one that an input found.
        unled = [g for g in own if g.kind in ("read", "write") and not (g.target or g.whole)]
        return [*own, *(attrs.evolve(g, target=folder) for g in unled for folder in watched)]

    for name, node in pipeline.nodes.items():
        grants[name] = of_step(_manifest_of(node), node.with_)
    output = CATALOG.outputs[pipeline.output.to]
    grants[OUTPUT] = of_step(output, pipeline.output.with_)
    if check := output.checks.get(pipeline.delivered.check):
        written = [attrs.evolve(g, kind="read") for g in grants[OUTPUT] if g.kind == "write"]
        receivers = [grant for grant in grants[OUTPUT] if grant.kind in ("send", "server")]
        grants[VERIFY] = [*written, *receivers, *of_step(check, pipeline.delivered.with_)]
    if sink := pipeline.dead_letter:
        grants[DEAD_LETTER] = of_step(CATALOG.outputs[sink.to], sink.with_)
    return grants


def _manifest_of(node: Node) -> Manifest | None:
    if node.agent:
        return CATALOG.agents[node.agent]
    return CATALOG.taps.get(node.tap or "") or CATALOG.transforms.get(node.transform or "")


def _narrowed(manifest: Manifest, settings: dict[str, Value], parse: Parse) -> Iterator[Grant]:
    """Keep only the author's part of each target."""
    if manifest.package:
        yield Grant("package", manifest.package)
    for grant in manifest.grants(structure(settings, manifest.settings)):
        if grant.kind in ("call", "connect") and grant.whole:
            origins = map(_origin_of, outlines(grant.target, parse))
            yield from (attrs.evolve(origin, kind=grant.kind) for origin in origins)
        elif grant.kind == "server":
            yield from map(_server_of, outlines(grant.target, parse))
        else:
            for opening in openings(grant.target, parse):
                yield Grant(grant.kind, opening.template, opening.whole and grant.whole)


def _origin_of(outline: str) -> Grant:
    literal = blank_slots(outline)
    if literal.startswith("*"):
        return Grant("call", whole=False)
    parts = _ORIGIN.match(literal)
    assert parts
    origin = "".join(outline[slice(*parts.span(part))] for part in ("scheme", "host"))
    return Grant("call", origin, whole="*" not in parts["host"])


def _server_of(outline: str) -> Grant:
    """Without the user, the password, or any option but those that say where the server is."""
    literal = blank_slots(outline)
    parts = _SERVER.fullmatch(literal)
    assert parts
    start, end = parts.span("rest")
    start = max(start, literal.rfind("@", start, end) + 1)
    places = [outline[slice(*each.span())] for each in _PLACE_IN_QUERY.finditer(literal, end)]
    # Not a URL, as in `host=db password=x`, or a password that holds a bare `?`.
    if "=" in literal[start:end] or ("@" in literal[end:] and "/" not in literal[start:end]):
        return Grant("server", whole=False)
    address = (parts["scheme"] or "") + outline[start:end]
    return Grant("server", f"{address}?{'&'.join(places)}" if places else address)


def _values_read(step: object, secrets: Sequence[str], parse: Parse) -> Iterator[Grant]:
    for tree in trees_in(step, parse):
        for variable, *members in paths_in(tree):
            # With no dotted name, as in secrets[data.tenant], any of them may be meant.
            if variable == "secrets":
                yield from (Grant("secret", name) for name in members[:1] or secrets)
            elif variable == "env":
                yield Grant("variable", members[0]) if members else Grant("variable", whole=False)


def trees_in(value: Value, parse: Parse) -> Iterator[Tree]:
    """Of every string at any depth that is an expression of this file, or holds some."""
    if isinstance(value, str):
        with suppress(KeyError):
            yield parse(value)
        with suppress(KeyError, ExpressionError):
            yield from map(parse, expressions_in(value))
    elif attrs.has(type(value)):
        yield from trees_in(attrs.astuple(value, recurse=False), parse)
    elif isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            yield from trees_in(member, parse)
