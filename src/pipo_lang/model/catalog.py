"""What the language knows about connectors. It is handed this, and imports none of them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Protocol

import attrs

from pipo_lang.errors import PipoError

__all__ = [
    "PROGRAM_AGENTS",
    "BrokenConnector",
    "Catalog",
    "Declaration",
    "MissingConnector",
    "Problem",
]

# These run an installed program on the user's own account, rather than call a metered API.
PROGRAM_AGENTS = frozenset({"claude_code", "codex", "pi", "opencode"})


@attrs.frozen(kw_only=True)
class Problem:
    """An error that a connector finds in its own `with:` block."""

    code: str
    message: str
    hint: str
    path: tuple[str | int, ...] = ()  # below `with`
    at: Literal["key", "value"] = "value"


class MissingConnector(PipoError, KeyError):
    """A catalog may raise it for a name, so that a lookup which cannot go on can say why."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__("config", message, hint=hint)

    def __str__(self) -> str:
        return self.message


class BrokenConnector(MissingConnector):
    """It is installed, but cannot be used."""


class Declaration(Protocol):
    """The part of a connector's manifest that checking needs."""

    @property
    def settings(self) -> type:
        """An attrs class for the `with:` block. Its docstring describes the connector."""

    @property
    def problems(self) -> Callable[[Any], Iterable[Problem]]:
        """Given well-typed settings, finds what their schema cannot express."""


class OutputDeclaration(Declaration, Protocol):
    @property
    def checks(self) -> Mapping[str, Declaration]:
        """Its delivery checks, besides `ack`, `none` and `external`, which every output has."""

    @property
    def batches(self) -> bool:
        """Whether `output.batch` is allowed."""


class Catalog(Protocol):
    """Every connector, by the name that a `.pipo` file uses for it."""

    @property
    def inputs(self) -> Mapping[str, Declaration]: ...
    @property
    def taps(self) -> Mapping[str, Declaration]: ...
    @property
    def transforms(self) -> Mapping[str, Declaration]: ...
    @property
    def agents(self) -> Mapping[str, Declaration]: ...
    @property
    def outputs(self) -> Mapping[str, OutputDeclaration]: ...
