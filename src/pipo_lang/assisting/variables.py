"""What each variable holds at a place. `data` is traced back to the step that last shaped it."""

from collections.abc import Iterator, Sequence
from typing import Any

from pipo_lang.assisting.glossary import FIELDS
from pipo_lang.assisting.shapes import Shape, described, shape_of
from pipo_lang.assisting.sketch import mapping_at, value_at
from pipo_lang.assisting.steps import origins_of, steps_of
from pipo_lang.assisting.surroundings import Surroundings
from pipo_lang.diagnostics import KeyPath

__all__ = ["fields_of"]


def fields_of(
    chain: Sequence[str | int], path: KeyPath, definition: Any, around: Surroundings
) -> dict[str, Shape]:
    """The fields of `data.items[0]`, say, in an expression at `path`."""
    if chain[0] == "data" and path[0] == "dead_letter":
        if len(chain) == 1:
            return described({"data": "", "error": "", "meta": ""}).fields
        # The packet may have failed at any step, so it is taken as it arrived.
        chain, path = chain[1:], ("errors",)
    if tuple(chain) in (("meta", "headers"), ("meta", "query")):
        return _kept(str(chain[1]), definition).fields
    fields: dict[str, Shape] = {}
    for shape in _shapes(chain[0], path, definition, around):
        for key in chain[1:]:
            shape = shape.item if isinstance(key, int) else shape.fields.get(key, Shape(None))
        fields |= shape.fields
    return fields


def _shapes(
    variable: str | int, path: KeyPath, definition: Any, around: Surroundings
) -> Iterator[Shape]:
    match variable:
        case "data":
            yield from _data_at(path, definition, around)
        case "secrets":
            names = mapping_at(definition, ("secrets",))
            yield described(dict.fromkeys(names, "A declared secret."))
        case "env":
            yield described(dict.fromkeys(_texts(definition.get("env")), "A declared variable."))
        case "output":
            yield shape_of(definition.get("output"), typed=False)
        case str() if variable in FIELDS:
            yield described(FIELDS[variable])


def _kept(setting: str, definition: Any) -> Shape:
    inputs = (step for step in steps_of(definition).values() if step[0] != "nodes")
    names = [n for step in inputs for n in _texts(value_at(definition, (*step, "with", setting)))]
    return described({name.lower() if setting == "headers" else name: "" for name in names})


def _texts(value: Any) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _data_at(path: KeyPath, definition: Any, around: Surroundings) -> Iterator[Shape]:
    steps = steps_of(definition)
    waiting = _leaving(path, definition) or [n for n, at in steps.items() if at[0] != "nodes"]
    for name in waiting:
        if name not in steps:
            continue
        step = mapping_at(definition, steps[name])
        is_input = steps[name][0] != "nodes"
        file = step.get("schema") if is_input else value_at(step, ("with", "schema"))
        if (is_input or "agent" in step) and isinstance(file, str):
            schema = around.json_in(file)
            if (shape := Shape(schema, schema)).fields or shape.item.fields or not is_input:
                yield shape
                continue
        if is_input:
            yield shape_of(around.sample(name))
        elif step.get("transform") == "map" and (made := mapping_at(step, ("with", "data"))):
            yield shape_of(made, typed=False)
        else:
            origins = dict.fromkeys(origins_of(steps[name], definition))
            waiting += [origin for origin in origins if origin not in waiting]


def _leaving(path: KeyPath, definition: Any) -> list[str]:
    """The steps whose result is the data at `path`."""
    match path:
        case ("inputs", str(name), *_) | ("nodes", str(name), "loop", *_):
            return [name]
        case ("nodes", name, *_):
            return origins_of(("nodes", name), definition)
        case ("output" | "delivered", *_):
            return origins_of(("output",), definition)
    return []
