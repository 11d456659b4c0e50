"""Say a JSON Schema violation in plain words, as P002 findings.

A message names keys and what was expected. It never repeats a value, which may be a secret.
"""

from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError

from pipo_lang.checking.expectations import expectation, kind_of, takes_kind_of
from pipo_lang.checking.findings import Finding
from pipo_lang.checking.suggestions import nearest, suggest
from pipo_lang.diagnostics import At, KeyPath
from pipo_lang.wording import dotted, quoted

__all__ = ["findings_for"]


def findings_for(error: ValidationError, base: KeyPath) -> Iterator[Finding]:
    """`base` is the path of the value that was validated."""
    path = (*base, *error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        yield from _unknown_keys(path, value, schema)
    elif error.validator == "required":
        yield from _missing_keys(path, value, schema)
    elif list(error.schema_path)[-2:-1] == ["propertyNames"]:
        message = f"{quoted(value)} cannot be a key of {_named(path)}"
        yield _finding((*path, value), message, f"use {expectation(schema)}", at="key")
    elif error.validator == "anyOf" and (causes := _causes_in_intended_form(error)):
        for cause in causes:
            yield from findings_for(cause, base)
    else:
        wrong_kind = "" if takes_kind_of(schema, value) else f", not {kind_of(value)}"
        message = f"{_named(path)} must be {expectation(schema)}{wrong_kind}"
        yield _finding(path, message, _fix(value, schema))


def _unknown_keys(path: KeyPath, value: dict[str, Any], schema: Any) -> Iterator[Finding]:
    known = schema["properties"]
    for key in value:
        if key in known:
            continue
        # `{token:abc}` is one key, and what follows its colon was meant as a value.
        name, colon, _ = key.partition(":")
        hint = suggest(key, known, otherwise="remove it; this takes no settings")
        yield _finding(
            (*path, key),
            f"unknown key {quoted(name + (colon and ':…'))} in {_named(path)}",
            "put a space after the colon" if colon else hint,
            at="key",
        )


def _missing_keys(path: KeyPath, value: dict[str, Any], schema: Any) -> Iterator[Finding]:
    for key in schema["required"]:
        if key not in value:
            member = schema["properties"][key]
            hint = f"add {quoted(key)} as {expectation(member)}{_meaning(member)}"
            yield _finding(path, f"{_named(path)} needs {quoted(key)}", hint)


def _causes_in_intended_form(error: ValidationError) -> list[ValidationError]:
    """The violations of the one alternative that the author can have meant, if there is one."""
    forms: Any = error.validator_value
    intended = [index for index, form in enumerate(forms) if takes_kind_of(form, error.instance)]
    return [cause for cause in error.context if [cause.schema_path[0]] == intended]


def _fix(value: Any, schema: Any) -> str:
    forms = schema.get("anyOf", [schema])
    words = [word for form in forms for word in form.get("enum", ()) if isinstance(word, str)]
    takes_any_text = any(form.get("type") == "string" and "pattern" not in form for form in forms)
    if value is None:
        return "give it a value, or remove it; text that starts with # needs quotes"
    if isinstance(value, str):
        if "${" in value and not takes_any_text:
            return "write a fixed value; this setting cannot hold a template"
        if close := nearest(value, words):
            return f"did you mean {quoted(close)}?"
        if takes_kind_of(schema, []):
            return "write a list: put each item on a line that starts with '- '"
        if not takes_kind_of(schema, value) and takes_kind_of(schema, True):
            return "write true or false, without quotes"
        if value.isdigit() and takes_kind_of(schema, 0):
            return "remove the quotes"
    elif takes_any_text and isinstance(value, dict) and len(value) == 1:
        return "if this is one piece of text, quote it: YAML reads ': ' as the start of a mapping"
    elif takes_any_text and isinstance(value, int | float):
        return "put it in quotes to make it text"
    return f"write {expectation(schema)}{_meaning(schema)}"


def _meaning(schema: Any) -> str:
    """The first sentence of its description, as an aside."""
    sentence = schema.get("description", "").partition("\n")[0].partition(". ")[0].rstrip(".")
    is_acronym = sentence[1:2].isupper()
    return sentence and f" ({sentence if is_acronym else sentence[0].lower() + sentence[1:]})"


def _named(path: KeyPath) -> str:
    return dotted(path) or "the file"


def _finding(path: KeyPath, message: str, hint: str, *, at: At = "value") -> Finding:
    # With its indexes as text, a path into a list is located at the list, as P002 promises.
    # Error rules are whole blocks, too long for that.
    lists = {path[index - 1] for index, step in enumerate(path) if isinstance(step, int)}
    as_text = tuple(map(str, path))
    if lists <= {"rules"}:
        return Finding("P002", as_text, message, hint=hint, at=at, located_by=path)
    return Finding("P002", as_text, message, hint=hint)
