"""The vocabulary in which the model and connector settings declare their fields.

A field is `Annotated[type, "what it means", *markers]`. That one declaration gives the
JSON Schema, the checks and the reference docs. A trailing underscore in a name (`from_`)
is not part of the key in the file.
"""

from typing import Annotated, Any, Literal

import attrs

__all__ = [
    "FUNCTION_REFERENCE",
    "PATH",
    "SECRET",
    "AuthorText",
    "Duration",
    "Evaluated",
    "Expression",
    "FunctionReference",
    "Holds",
    "Identifier",
    "Limits",
    "PipelineName",
    "PositiveInt",
    "Shape",
    "Size",
]

FUNCTION_REFERENCE = r"^fn\.[A-Za-z_$][A-Za-z0-9_$]*$"


class Limits:
    """JSON Schema keywords that narrow a field, such as `minimum` or `minItems`."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords


@attrs.frozen
class Shape:
    """A pattern that text must match, and the words that describe it in a diagnostic."""

    pattern: str
    expected: str


@attrs.frozen
class AuthorText:
    """Marks a template that must hold no packet data, such as SQL."""

    hint: str


@attrs.frozen
class Evaluated:
    """Marks a setting that its connector evaluates itself, with these variables and `env`."""

    variables: str  # separated by spaces
    bare: bool = False  # an expression, rather than a template


@attrs.frozen
class Holds:
    """Says what a text is, so that a form can offer the right help. No check reads it."""

    what: Literal["expression", "template", "duration", "size", "secret", "path", "schema"]


PATH, SECRET = Holds("path"), Holds("secret")

Expression = Annotated[str, Holds("expression")]
PositiveInt = Annotated[int, Limits(minimum=1)]
Duration = Annotated[
    str,
    Shape(r"^[0-9]+(\.[0-9]+)?(ms|s|m|h|d)$", "a duration such as 500ms, 30s, 5m, 2h or 7d"),
    Holds("duration"),
]
Size = (
    PositiveInt
    | Annotated[
        str,
        Shape(r"^[0-9]{1,12}(\.[0-9]+)? ?([KMG]i?)?B$", "a size such as 500KB or 25MiB"),
        Holds("size"),
    ]
)
FunctionReference = Annotated[str, Shape(FUNCTION_REFERENCE, "a function such as fn.decide")]
Identifier = Annotated[
    str, Shape(r"^[A-Za-z_][A-Za-z0-9_-]*$", "a letter or _, then letters, digits, _ or -")
]
PipelineName = Annotated[
    str, Shape(r"^[a-z0-9][a-z0-9-]*$", "lower-case letters, digits and -, not starting with -")
]
