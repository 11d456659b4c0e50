"""Rules about expressions, bare or inside templates."""

import re
from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.sites import Site
from pipo_lang.checking.subject import Subject
from pipo_lang.checking.suggestions import nearest, suggest
from pipo_lang.expressions.parser import rounded_literals
from pipo_lang.expressions.syntax import nodes_in, variables_in
from pipo_lang.model.pipeline import META_FIELDS
from pipo_lang.model.policies import ERROR_FIELDS
from pipo_lang.wording import clipped, listed, quoted

_TYPES = ("string", "number", "boolean", "null", "undefined", "array", "object")
_LONG_NUMBER = re.compile("[0-9]{16}")  # a shorter one is exact, and spares a second parse


def are_valid(subject: Subject) -> Iterator[Finding]:
    for site in subject.sites:
        is_wrapped = site.form == "expression" and site.text.lstrip().startswith("${")
        for error in site.errors:
            hint = "this is an expression already: remove ${ and }" if is_wrapped else error.hint
            yield Finding("P040", site.path, clipped(error.message, 300), hint=hint)


def variables_are_offered(subject: Subject) -> Iterator[Finding]:
    for site in subject.sites:
        for use in site.uses:
            # A misplaced `secrets` has a code of its own.
            for name in sorted(set(variables_in(use.tree)) - {*site.variables, "secrets"}):
                message = f"there is no variable {quoted(name)} here"
                yield Finding("P041", site.path, message, hint=_variable_hint(name, site))


def literals_are_exact(subject: Subject) -> Iterator[Finding]:
    for site in subject.sites:
        for use in site.uses:
            for literal in rounded_literals(use.source) if _LONG_NUMBER.search(use.source) else ():
                yield Finding(
                    "P071",
                    site.path,
                    f"the number {clipped(literal, 60)} is rounded, so it may match the wrong id",
                    hint="compare digits as text: json(data.id) == '…'",
                )


def fixed_names_exist(subject: Subject) -> Iterator[Finding]:
    """These fail silently when they run: the field is undefined, the comparison false."""
    for site in subject.sites:
        for node in (node for use in site.uses for node in nodes_in(use.tree)):
            match node:
                case ["member", name, ["variable", "meta"]] if name not in META_FIELDS:
                    message, hint = f"meta has no field {quoted(name)}", suggest(name, META_FIELDS)
                case ["member", name, ["variable", "error"]] if (
                    name not in ERROR_FIELDS and "error" in site.variables
                ):
                    message = f"error has no field {quoted(name)}"
                    hint = suggest(name, ERROR_FIELDS)
                case [
                    "binary",
                    "==" | "===" | "!=" | "!==",
                    ["call", "type", _],
                    ["literal", str(name)],
                ] if name not in _TYPES:
                    message, hint = f"type() never gives {quoted(name)}", suggest(name, _TYPES)
                case _:
                    continue
            yield Finding("P076", site.path, message, hint=hint)


def _variable_hint(name: str, site: Site) -> str:
    if name == "undefined":
        return "test for a missing value with exists(x)"
    if close := nearest(name, site.variables):
        return f"did you mean {quoted(close)}?"
    offered = f"the variables here are {listed(site.variables, 'and')}"
    if "data" not in site.variables:
        return offered
    return f"{offered}; a field is written data.{clipped(name, 60)}, and text needs quotes"
