"""Remedies for keys that are unknown, missing or of no use, and for values of the wrong type."""

import re
from collections.abc import Iterator
from typing import Any

from pipo_lang.checking.blocks import blocks_in, choices_for
from pipo_lang.checking.suggestions import nearest, suggested_in
from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.reading import read_tree
from pipo_lang.editing.references import map_at
from pipo_lang.fixing.case import Case, Remedy
from pipo_lang.fixing.placeholders import placeholder, with_required
from pipo_lang.loading import source_text
from pipo_lang.loading.scalars import plain_value
from pipo_lang.model.json_schema import Schema, schema_of
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.reflection import model_at
from pipo_lang.wording import listed, quoted

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def unknown(case: Case) -> Iterator[Remedy]:
    if not case.diagnostic.message.startswith("unknown key") or not case.path:
        return
    siblings, hint = case.at(case.path[:-1]), case.diagnostic.hint
    key, colon, rest = str(case.path[-1]).partition(":")
    if colon:
        if case.value is None and key not in siblings:
            yield case.renaming("Put a space after the colon", case.path, key, _read(rest))
        return
    for meant in suggested_in(hint) if hint.startswith("did you mean") else ():
        if meant not in siblings:
            yield case.renaming(f"Rename to {quoted(meant)}", case.path, meant, case.value)
    yield case.removal(f"Remove {quoted(key)}")


def missing(case: Case) -> Iterator[Remedy]:
    needed, written = re.search(r" needs '(\w+)'$", case.diagnostic.message), case.value
    if not needed or not isinstance(written, dict):
        return
    key, known = needed[1], _schema_at(case, case.path).get("properties", {})
    if key not in known or key in written:
        return
    if misspelt := nearest(key, [each for each in written if each not in known]):
        title = f"Rename {quoted(misspelt)} to {quoted(key)}"
        yield case.renaming(title, (*case.path, misspelt), key, written[misspelt])
    else:
        path = (*case.path, key)
        yield case.setting(f"Add {quoted(key)}", placeholder(case, path, known[key]), path)


def mistyped(case: Case) -> Iterator[Remedy]:
    value, hint = case.value, case.diagnostic.hint
    if hint.startswith("write a list:"):
        yield case.setting("Make it a list", [value])
    elif hint == "remove the quotes" and isinstance(value, str):
        yield case.setting("Remove the quotes", _read(value))
    elif hint.startswith("write true or false,") and str(value).lower() in _TRUTHS:
        truth = _TRUTHS[str(value).lower()]
        yield case.setting(f"Change to {str(truth).lower()}", truth)
    elif hint.startswith("put it in quotes"):
        # As it is written, since `1.10` and `007` are other texts than their numbers.
        entry = read_tree(source_text(case.source)).entry_at(case.path)
        if entry and entry.value.text and not entry.value.is_alias:
            yield case.setting("Put it in quotes", entry.value.text)


def needless(case: Case) -> Iterator[Remedy]:
    if case.path and re.match(r"remove (it|')", case.diagnostic.hint):
        key = case.path[-1]
        yield case.removal(f"Remove {quoted(key)}" if isinstance(key, str) else "Remove it")


def supported_checks(case: Case) -> Iterator[Remedy]:
    """Each keeps the settings that the new check also takes, and gains those that it needs."""
    delivered = map_at(case.definition, "delivered")
    for name, check in choices_for("check", case.definition, case.catalog).items():
        schema = schema_of(check.settings)
        kept = {k: v for k, v in map_at(delivered, "with").items() if k in schema["properties"]}
        changed = {**delivered, "check": name}
        changed["with"] = with_required(case, ("delivered", "with"), schema, kept)
        title = f"Use the check {quoted(name)}"
        if to_fill := [quoted(key) for key in changed["with"] if key not in kept]:
            title += f", then fill in {listed(to_fill, 'and')}"
        if not changed["with"]:
            del changed["with"]
        yield case.setting(title, changed, ("delivered",))


def _schema_at(case: Case, path: KeyPath) -> Schema:
    model = model_at(Pipeline, path)
    for block in () if model else blocks_in(case.definition, case.catalog):
        if block.declaration and path[: len(block.path)] == block.path:
            model = model_at(block.declaration.settings, path[len(block.path) :])
    return schema_of(model) if model else {}


def _read(text: str) -> Any:
    try:
        return plain_value(text)
    except ValueError:
        return text
