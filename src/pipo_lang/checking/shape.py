"""The second phase: does the file have the right keys, with values of the right types?"""

import functools
import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from pipo_lang.checking.blocks import COMMON_CHECKS, Block, blocks_in, breakage_of, choices_for
from pipo_lang.checking.findings import Finding
from pipo_lang.checking.suggestions import suggest
from pipo_lang.checking.violations import findings_for
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.catalog import Catalog
from pipo_lang.model.json_schema import schema_of
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.wording import quoted

__all__ = ["shape_findings", "violations_of"]

_ROLES = {"via": "input", "to": "output", "check": "delivery check"}
_ESCAPE_CLASS_OR_END = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$")


def shape_findings(definition: Any, catalog: Catalog) -> Iterator[Finding]:
    """Every P002; or, if there is none, the P060 of a file whose inputs cannot be told."""
    findings = _misshapen(definition, catalog)
    if first := next(findings, None):
        yield first
        yield from findings
    else:
        yield from _one_form_of_input(definition)


def _misshapen(definition: Any, catalog: Catalog) -> Iterator[Finding]:
    if not isinstance(definition, dict):
        yield Finding(
            "P002",
            (),
            "the file is empty" if definition is None else "the file must be a mapping of keys",
            hint="a pipeline needs pipo: 1, a name, an input and an output",
        )
        return
    yield from violations_of(definition, Pipeline, ())
    yield from _stall_without_a_time(definition)
    for block in blocks_in(definition, catalog):
        if block.declaration:
            yield from violations_of(block.written, block.declaration.settings, block.path)
        elif block.verb in _ROLES:
            yield from _unknown_connector(block, definition, catalog)


def _stall_without_a_time(definition: dict[str, Any]) -> Iterator[Finding]:
    match definition:
        case {"delivered": {"stall": dict(stall)}} if not stall.keys() & {"after", "quiet"}:
            yield Finding(
                "P002",
                ("delivered", "stall"),
                "delivered.stall needs 'after' or 'quiet'",
                hint="add after: 5m to notice a jam, or quiet: 1h to notice that nothing arrives",
            )


def _one_form_of_input(definition: dict[str, Any]) -> Iterator[Finding]:
    if "input" in definition and "inputs" in definition:
        yield Finding(
            "P060",
            ("inputs",),
            "the file has both 'input' and 'inputs'",
            hint="move the input under 'inputs' and give it a name",
            at="key",
        )
    elif "input" not in definition and "inputs" not in definition:
        yield Finding(
            "P060",
            (),
            "the pipeline has no input",
            hint="add 'input', or 'inputs' for several by name",
        )


def _unknown_connector(block: Block, definition: Any, catalog: Catalog) -> Iterator[Finding]:
    if broken := breakage_of(block, definition, catalog):
        yield Finding("P002", (*block.step, block.verb), broken.message, hint=broken.hint)
        return
    if block.verb == "check":
        known = [*COMMON_CHECKS, *(name for to in catalog.outputs.values() for name in to.checks)]
        if block.name in known:
            return  # it belongs to another output, which is P031
    yield Finding(
        "P002",
        (*block.step, block.verb),
        f"there is no {_ROLES[block.verb]} called {quoted(block.name)}",
        hint=suggest(block.name, choices_for(block.verb, definition, catalog)),
    )


def violations_of(value: Any, cls: type, base: KeyPath) -> Iterator[Finding]:
    for error in _validator_for(cls).iter_errors(value):
        yield from findings_for(error, base)


@functools.cache
def _validator_for(cls: type) -> Validator:
    strict = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    # An empty registry, because the default one fetches any $ref that it meets.
    validator: Validator = strict(schema_of(cls), registry=Registry())
    return validator


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """Match as JSON Schema means it. Python's `$` would also accept a final newline."""
    exact = _ESCAPE_CLASS_OR_END.sub(lambda part: r"\Z" if part[0] == "$" else part[0], pattern)
    if isinstance(value, str) and not re.search(exact, value, re.ASCII):
        yield ValidationError("does not match")
