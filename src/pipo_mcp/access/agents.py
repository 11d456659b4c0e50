"""Whom a token stands for, and how far it reaches. Pure."""

from collections.abc import Iterable
from typing import Literal, get_args

import attrs

__all__ = ["SCOPES", "Agent", "Scope", "highest_of"]

Scope = Literal["read", "operate", "edit", "author"]
SCOPES: tuple[Scope, ...] = get_args(Scope)  # each includes those before it


def _as_set(pipelines: Iterable[str] | None) -> frozenset[str] | None:
    return None if pipelines is None else frozenset(pipelines)


@attrs.frozen(kw_only=True)
class Agent:
    name: str  # the `by` of what it does, and the owner of what it writes
    scope: Scope
    pipelines: frozenset[str] | None = attrs.field(default=None, converter=_as_set)  # None is all

    def may(self, scope: Scope) -> bool:
        return SCOPES.index(scope) <= SCOPES.index(self.scope)


def highest_of(words: Iterable[str]) -> Scope | None:
    """Words that are no scope, such as `offline_access`, count for nothing."""
    given = set(words)
    return next((scope for scope in reversed(SCOPES) if scope in given), None)
