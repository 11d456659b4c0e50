"""The operations behind an agent's authoring tools. None has a route."""

from typing import Annotated, Any, TypedDict

import attrs

from pipo_engine.operations.approvals import Summary
from pipo_engine.operations.lifecycle import Name, Named, Started, require_some_time
from pipo_lang.errors import PipoError
from pipo_lang.model.fields import Duration, Limits
from pipo_runner.operations.arguments import By
from pipo_runner.operations.table import Operation

_LONGEST_SOURCE = Limits(maxLength=1 << 20)
_Source = Annotated[str, "The text of a .pipo file, up to 1 MiB.", _LONGEST_SOURCE]
_Beside = Annotated[Name | None, "The pipeline whose other files it may name."]


@attrs.frozen(kw_only=True)
class Check:
    source: _Source
    pipeline: _Beside = None


@attrs.frozen(kw_only=True)
class Fixture:
    name: Annotated[str, Limits(minLength=1, maxLength=200)]
    data: Any
    meta: dict[str, Any] = attrs.Factory(dict)
    stubs: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen(kw_only=True)
class Trial:
    pipeline: _Beside = None
    source: Annotated[str | None, "The text to test, up to 1 MiB.", _LONGEST_SOURCE] = None
    fixtures: Annotated[
        list[Fixture] | None,
        "Up to 100 objects with a name, data, and perhaps meta and stubs.",
        Limits(maxItems=100),
    ] = None
    stubs: Annotated[dict[str, Any], "An answer for each node id."] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        if self.pipeline is None and self.source is None:
            raise PipoError("bad_request", "nothing to test", hint="give pipeline, source or both")


@attrs.frozen(kw_only=True)
class Create:
    pipeline: Name
    source: Annotated[str, "The text of the .pipo file."]
    files: Annotated[dict[str, str], "The text of each relative path."] = attrs.Factory(dict)
    reason: Annotated[
        str | None, "Why, for the human: up to 2,000 characters.", Limits(maxLength=2000)
    ] = None
    by: By


@attrs.frozen(kw_only=True)
class StartForAgent(Named):
    ttl: Annotated[Duration | None, "How long it runs, such as 30m or 8h."] = None
    by: By

    def __attrs_post_init__(self) -> None:
        require_some_time(self.ttl)


class Checked(TypedDict):
    ok: bool
    errors: int
    warnings: int
    diagnostics: list[dict[str, Any]]


class Tested(TypedDict):
    pipeline: str
    fixtures: list[dict[str, Any]]
    passed: int
    failed: int
    console: list[dict[str, str]]


class Created(TypedDict):
    name: str
    file: str
    folder: str
    files: list[str]
    diagnostics: list[dict[str, Any]]
    approval: Summary


class Authorship(TypedDict):
    by: str | None
    holds_proposals: bool


OPERATIONS = (
    Operation("check_source", "Find the mistakes in an agent's source.", Check, Checked, "read"),
    Operation("test_pipeline", "Run fixtures, with no outside effects.", Trial, Tested, "read"),
    Operation("create_pipeline", "Save an agent's pipeline for approval.", Create, Created, "edit"),
    Operation("start_for_agent", "Start only what is approved.", StartForAgent, Started, "operate"),
    Operation("authorship", "Say which agent wrote a pipeline.", Named, Authorship, "read"),
)
