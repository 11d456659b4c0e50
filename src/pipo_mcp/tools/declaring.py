"""What a tool is. A declaration only says what must hold: `Reach` checks it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, Literal

import attrs

from pipo_lang.model.fields import Limits
from pipo_lang.model.reflection import fields_of
from pipo_lang.values import Value

__all__ = ["Call", "Gate", "Paging", "Run", "Tool", "after_a_name", "asks", "picked", "takes"]

Object = dict[str, Value]

# What the pipeline that a call names must be:
#   open            it has `agent.control`
#   own_or_open     that, or the caller wrote it
#   new             anything: the operation itself guards what it would write over
Gate = Literal["open", "own_or_open", "new"]

_AFTER: Any = Annotated[str, "The `next` of the page before.", Limits(maxLength=200)]
_PIPELINE = Annotated[str, "The pipeline's name.", Limits(minLength=1, maxLength=200)]


@attrs.frozen(kw_only=True)
class Call:
    """All that a tool is handed, once the call has passed every check."""

    args: Object  # checked, with defaults, and without `pipeline`
    pipeline: str | None
    by: str
    is_own: bool  # the caller wrote the pipeline
    policy: Object | None  # its `agent:` block; None if it has never been started
    ask: Callable[[str, Object], Awaitable[Value]]  # this pipeline's runner, or its journal
    perform: Callable[[str, Object], Awaitable[Value]]  # the engine
    may_see: Callable[[str], bool]
    overview: Callable[[], Awaitable[list[Object]]]  # the pipelines that exist for the caller


Run = Callable[[Call], Awaitable[Value]]


@attrs.frozen
class Paging:
    """A result's main list, which is shortened before anything in it is made unreadable."""

    key: str
    cursor: Callable[[Value], Object]  # from the last item kept, the fields that lead to the rest


@attrs.frozen(kw_only=True, eq=False)
class Tool:
    name: str
    title: str
    description: str
    scope: Literal["read", "operate", "edit", "author"]
    arguments: type
    results: tuple[type, ...]  # it gives one of these
    run: Run
    gate: Gate = "open"
    action: str | None = None  # what `agent.actions` must list, unless the gate admits its author
    is_for_authors: bool = False  # a name off the allowlist is forbidden, rather than unknown
    paging: Paging | None = None
    is_destructive: bool = False
    is_idempotent: bool = False
    is_open_world: bool = False  # it can set off the pipeline's effects

    @property
    def is_read_only(self) -> bool:
        return self.scope == "read"


def picked(cls: type, *keys: str, **defaults: Value) -> dict[str, Any]:
    """These fields of an operation's arguments, and those given a default of their own."""
    by_key = {field.key: field for field in fields_of(cls)}
    fields = [by_key[key] for key in (*keys, *defaults)]
    return {
        field.name: attrs.field(
            type=field.hint,
            default=defaults.get(field.key, field.default),
        )
        for field in fields
    }


def after_a_name() -> dict[str, Any]:
    """The cursor of a list that its operation gives whole."""
    return {"after": attrs.field(type=_AFTER, default=None)}


def takes(
    *groups: Mapping[str, Any],
    pipeline: Literal["required", "optional", "none"] = "required",
    check: Callable[[Any], None] | None = None,
) -> type:
    """An arguments class. What is not picked for it, an agent cannot set.

    `check` raises `bad_request` for fields that do not go together.
    """
    fields: dict[str, Any] = {}
    if pipeline != "none":
        default = attrs.NOTHING if pipeline == "required" else None
        fields["pipeline"] = attrs.field(type=_PIPELINE, default=default)
    for group in groups:
        fields |= group
    if check:
        fields["__attrs_post_init__"] = check
    return attrs.make_class("Arguments", fields, frozen=True, kw_only=True)


def asks(op: str, *, caller_as: str | None = None, **fixed: Value) -> Run:
    """Pass the arguments on to one of the runner's operations, with the caller's name."""

    async def run(call: Call) -> Value:
        return await call.ask(op, call.args | fixed | ({caller_as: call.by} if caller_as else {}))

    return run
