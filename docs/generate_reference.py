"""Write reference.md from the model and the manifests: `python docs/generate_reference.py`."""

import inspect
import re
import typing
from pathlib import Path

import attrs

from pipo_connectors.catalog import BUILT_IN
from pipo_lang.checking.blocks import COMMON_CHECKS
from pipo_lang.checking.expectations import expectation
from pipo_lang.model.fields import Evaluated
from pipo_lang.model.json_schema import schema_of
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.reflection import fields_of, markers_in
from pipo_lang.values import as_text, write_json

PAGE = Path(__file__).with_name("reference.md")

INTRODUCTION = """\
Every key of a `.pipo` file and of each connector's `with:` block. `python
docs/generate_reference.py` writes this page from the code. [Pipelines](pipelines.md) and
[Connectors](connectors.md) explain the behaviour.

In a `with:` block, free text and any value may hold [templates](expressions.md). A number, a
duration or a choice may not. A duration is a number and one of `ms`, `s`, `m`, `h` and `d`. A size
is bytes, or text such as `500KB` or `25MiB`.\
"""

GROUPS = {
    "Inputs": ("via", BUILT_IN.inputs),
    "Taps": ("tap", BUILT_IN.taps),
    "Transforms": ("transform", BUILT_IN.transforms),
    "Agents": ("agent", BUILT_IN.agents),
    "Outputs": ("to", BUILT_IN.outputs),
}


def reference():
    parts = ["# Reference", INTRODUCTION, index(), "## The file", *model_sections()]
    described = {}
    for title, (verb, manifests) in GROUPS.items():
        parts.append(f"## {title}")
        for name, manifest in manifests.items():
            parts += connector_section(f"{verb}: {name}", manifest, described)
    parts += ["## Delivery checks", *check_sections(described)]
    return "\n\n".join(parts) + "\n"


def index():
    rows = [
        (title, ", ".join(link(name, f"{verb}: {name}") for name in each))
        for title, (verb, each) in GROUPS.items()
    ]
    return table(("Kind", "Connectors"), rows)


def model_sections():
    blocks = [Pipeline]
    for block in blocks:
        yield from (f"### {title_of(block)}", summary(block), keys_table(block, flatten=False))
        inner = (block_in(field.hint) for field in fields_of(block))
        blocks += [each for each in dict.fromkeys(inner) if each and each not in blocks]


def check_sections(described):
    rows = [(f"`{name}`", summary(check.settings)) for name, check in COMMON_CHECKS.items()]
    yield "Every output has these three, which take no `with:`."
    yield table(("`check`", "Meaning"), rows)
    for to, output in BUILT_IN.outputs.items():
        for name, check in output.checks.items():
            yield from connector_section(f"check: {name}", check, described, f"For `to: {to}`.")


def connector_section(heading, manifest, described, lead=""):
    """`described` holds the heading under which each settings class was first shown."""
    settings = manifest.settings
    first = described.setdefault(settings, heading)
    sentences = [
        lead,
        summary(settings) if first == heading else f"As {link(f'`{first}`', first)}.",
        "It takes `batch`." if getattr(manifest, "batches", False) else "",
    ]
    yield from (f"### `{heading}`", " ".join(filter(None, sentences)))
    if first == heading and fields_of(settings):
        yield keys_table(settings, flatten=True)
    if manifest.sample is not None:
        yield f"A packet's data:\n\n```json\n{write_json(manifest.sample)}\n```"


def keys_table(block, *, flatten):
    return table(("Key", "Type", "Default", "Meaning"), key_rows(block, "", flatten))


def key_rows(block, prefix, flatten):
    schemas = schema_of(block)["properties"]
    for field in fields_of(block):
        schema, inner = schemas[field.key], block_in(field.hint)
        meaning, _, default = schema.get("description", "").partition("Default")
        if field.default is attrs.NOTHING:
            default = "required"
        elif "default" in schema:
            default = f"`{as_text(schema['default'])}`"
        block_name = link(title_of(inner), title_of(inner)) if inner and not flatten else "mapping"
        yield (
            f"`{prefix}{field.key}`",
            type_in_words(schema, block_name),
            default.strip(":. "),
            " ".join([*meaning.split(), *variables_of(field.hint)]),
        )
        if inner and flatten:
            yield from key_rows(inner, f"{prefix}{field.key}.", flatten)


def type_in_words(schema, block_name):
    if "anyOf" in schema:
        return " or ".join(type_in_words(form, block_name) for form in schema["anyOf"])
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "properties" in schema:
        return block_name
    if member := schema.get("items", schema.get("additionalProperties")):
        container = "list" if schema["type"] == "array" else "mapping"
        return f"{container} of {type_in_words(member, block_name)}"
    words = expectation(schema).replace("text of 1 or more characters", "non-empty text")
    if "pattern" in schema and " such as " not in words:
        return f"text ({words})"
    return re.sub(r"^a |,? such as .*", "", words)


def variables_of(hint):
    for marker in markers_in(hint):
        if isinstance(marker, Evaluated):
            names = ", ".join(f"`{name}`" for name in [*marker.variables.split(), "env"])
            yield f"An expression over {names}." if marker.bare else f"Its templates see {names}."


def block_in(hint):
    """The attrs class that a field holds, alone or in a container."""
    if isinstance(hint, type) and attrs.has(hint):
        return hint
    return next(filter(None, map(block_in, typing.get_args(hint))), None)


def title_of(block):
    return re.sub(r"(?<=.)(?=[A-Z])", " ", block.__name__).capitalize()


def summary(block):
    return " ".join(inspect.getdoc(block).split())


def link(text, heading):
    anchor = heading.lower().replace(":", "").replace(" ", "-")
    return f"[{text}](#{anchor})"


def table(header, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, *rows)]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
