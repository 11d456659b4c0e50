"""The values that a key can take, where they can be listed."""

import json
from collections.abc import Iterator
from typing import Any

from pipo_lang.assisting.meanings import Meaning
from pipo_lang.assisting.places import description_of, schemas_at, verb_at
from pipo_lang.assisting.probing import allows_action
from pipo_lang.assisting.steps import is_from, is_loop_target, loop_targets, sources_for
from pipo_lang.assisting.surroundings import Export, Surroundings
from pipo_lang.checking.blocks import choices_for
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.catalog import Catalog
from pipo_lang.model.fields import FUNCTION_REFERENCE

__all__ = ["choices_at", "functions_at"]


def choices_at(path: KeyPath, definition: Any, around: Surroundings) -> Iterator[Meaning]:
    if is_from(path):
        yield from sources_for(path, definition)
    elif is_loop_target(path):
        yield from loop_targets(str(path[1]), definition)
    elif verb := verb_at(path):
        for name, connector in choices_for(verb, definition, around.catalog).items():
            yield Meaning(name, "connector", verb, description_of(connector))
    elif len(path) == 4 and (path[0], path[2]) == ("nodes", "route"):
        yield Meaning("else", "value", "", "Takes every packet that no earlier branch took.")
    else:
        yield from _constants(path, definition, around.catalog)
    for name, export in functions_at(path, definition, around).items():
        yield Meaning(name, "function", export.signature, export.description)


def functions_at(path: KeyPath, definition: Any, around: Surroundings) -> dict[str, Export]:
    """By `fn.<name>`; none unless a function may stand at `path`."""
    patterns = (form.get("pattern") for form in schemas_at(path, definition, around.catalog))
    fits = verb_at(path) in ("tap", "transform") or FUNCTION_REFERENCE in patterns
    if not fits or not isinstance(module := definition.get("fn"), str):
        return {}
    return {f"fn.{name}": export for name, export in around.exports(module).items()}


def _constants(path: KeyPath, definition: Any, catalog: Catalog) -> Iterator[Meaning]:
    for form in schemas_at(path, definition, catalog):
        for value in (True, False) if form.get("type") == "boolean" else form.get("enum", ()):
            if path[-1] != "then" or allows_action(str(value), path, definition, catalog):
                name = value if isinstance(value, str) else json.dumps(value)
                detail = "default" if form.get("default") == value else ""
                yield Meaning(name, "value", detail, form.get("description", ""))
