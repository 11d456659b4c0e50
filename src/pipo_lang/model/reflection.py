"""Read back what `fields` lets a class declare: each key, its type and its markers."""

import functools
import types
import typing
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import attrs

__all__ = ["Field", "alternatives", "fields_of", "markers_in", "markers_of", "model_at", "unwrap"]


class Field(NamedTuple):
    key: str  # as written in the file
    name: str  # as spelled in Python
    hint: Any
    default: Any  # `attrs.NOTHING` when the key is required


@functools.cache
def fields_of(cls: type) -> tuple[Field, ...]:
    declared = attrs.fields(attrs.resolve_types(cls, include_extras=True))
    return tuple(Field(f.name.removesuffix("_"), f.name, f.type, f.default) for f in declared)


def unwrap(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """Split `Annotated[type, *markers]`; any other hint has no markers."""
    if typing.get_origin(hint) is Annotated:
        return hint.__origin__, hint.__metadata__
    return hint, ()


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or nothing for any other hint. None only marks a key optional."""
    if typing.get_origin(hint) not in (typing.Union, types.UnionType):
        return ()
    return tuple(member for member in typing.get_args(hint) if member is not types.NoneType)


def model_at(hint: Any, path: tuple[str | int, ...]) -> type | None:
    """The class that declares the keys of the map at `path` below `hint`, if one does."""
    bare = unwrap(hint)[0]
    if members := alternatives(bare):
        return next(filter(None, (model_at(member, path) for member in members)), None)
    if not attrs.has(bare):
        is_container = typing.get_origin(bare) in (list, dict)
        return model_at(typing.get_args(bare)[-1], path[1:]) if path and is_container else None
    if not path:
        return typing.cast(type, bare)
    field = next((field for field in fields_of(bare) if field.key == path[0]), None)
    return model_at(field.hint, path[1:]) if field else None


def markers_in(hint: Any) -> tuple[Any, ...]:
    """Every marker on `hint`, on its alternatives or on its items."""
    bare, markers = unwrap(hint)
    return markers + tuple(m for inner in typing.get_args(bare) for m in markers_in(inner))


def markers_of(
    path: tuple[str | int, ...], settings: Any
) -> Iterator[tuple[tuple[str | int, ...], object]]:
    """Every marker on a settings object's fields, at any depth, with the path below `path`."""
    if isinstance(settings, dict | list):
        for key, item in settings.items() if isinstance(settings, dict) else enumerate(settings):
            yield from markers_of((*path, key), item)
    elif attrs.has(type(settings)):
        for field, markers in _marked_fields(type(settings)):  # type: ignore[arg-type]
            below = (*path, field.key)
            yield from ((below, marker) for marker in markers)
            yield from markers_of(below, getattr(settings, field.name))


@functools.cache
def _marked_fields(cls: type) -> tuple[tuple[Field, tuple[Any, ...]], ...]:
    return tuple((field, markers_in(field.hint)) for field in fields_of(cls))
