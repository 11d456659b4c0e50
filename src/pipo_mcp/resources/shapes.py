"""How resources are described and handed over, free of any protocol's types."""

from collections.abc import Callable

import attrs

__all__ = ["Content", "Resource", "Shelved", "Template"]


@attrs.frozen(kw_only=True)
class Resource:
    uri: str
    name: str
    description: str
    mime_type: str


@attrs.frozen(kw_only=True)
class Template:
    uri_template: str
    name: str
    description: str
    mime_type: str


@attrs.frozen
class Content:
    text: str
    mime_type: str


@attrs.frozen
class Shelved:
    """A resource that is the same for every agent."""

    resource: Resource
    text: Callable[[], str]  # blocks
