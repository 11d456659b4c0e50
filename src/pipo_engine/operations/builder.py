"""The operations behind the visual builder. None starts, stops or changes a running pipeline."""

from typing import Annotated, Any

import attrs

from pipo_engine.operations import builder_results as gives
from pipo_engine.operations.lifecycle import Name
from pipo_lang.errors import PipoError
from pipo_lang.model.fields import Limits
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.table import Operation

_PATH, _TEXT = Limits(minLength=1, maxLength=1000), Limits(maxLength=1 << 20)
_WORD = Limits(minLength=1, maxLength=200)
_File = Annotated[str, "The absolute path of a .pipo file.", _PATH]
_Anchor = Annotated[
    str | None, "The absolute path of its .pipo file, where relative paths start.", _PATH
]
_Source = Annotated[str, "The text of a .pipo file, up to 1 MiB.", _TEXT]
_Expect = Annotated[str | None, "The `hash` of the file as it was read; none if it is new.", _WORD]
_Overwrite = Annotated[bool, "Whether to replace whatever the file holds now."]
_Stubs = Annotated[dict[str, Any], "An answer for each node id."]
_Turn = Annotated[
    str | None,
    "A name for the draft, of up to 200 characters: a request that still waits when a newer one "
    "of that name comes is answered 409 `superseded`.",
    _WORD,
]


def _require_one(first: object, second: object, names: str) -> None:
    if (first is None) == (second is None):
        raise PipoError("bad_request", f"it takes either {names}", hint="give exactly one")


@attrs.frozen(kw_only=True)
class Refresh:
    refresh: Annotated[
        int, "1 to look again, or 0 for what was last seen.", Limits(minimum=0, maximum=1)
    ] = 0


@attrs.frozen(kw_only=True)
class Open:
    file: _Anchor = None
    pipeline: Annotated[Name | None, "The name of a pipeline."] = None

    def __attrs_post_init__(self) -> None:
        _require_one(self.file, self.pipeline, "file or pipeline")


@attrs.frozen(kw_only=True)
class OneFile:
    file: _File


@attrs.frozen(kw_only=True)
class Rename:
    from_: Annotated[str, _WORD]
    to: Annotated[str, _WORD]


@attrs.frozen(kw_only=True)
class Check:
    source: Annotated[str | None, "The text of the draft, up to 1 MiB.", _TEXT] = None
    pipeline: Annotated[dict[str, Any] | None, "The draft as an object."] = None
    base: Annotated[str, "The text to write `pipeline` into, up to 1 MiB.", _TEXT] = ""
    file: _Anchor = None
    rename: Annotated[Rename | None, "A step to rename, as {from, to}."] = None
    fix: Annotated[str | None, "The `id` of a fix that was offered for this text.", _WORD] = None
    draft: _Turn = None

    def __attrs_post_init__(self) -> None:
        _require_one(self.source, self.pipeline, "source or pipeline")


@attrs.frozen(kw_only=True)
class Save:
    file: _File
    source: _Source
    expect: _Expect = None
    overwrite: _Overwrite = False


@attrs.frozen(kw_only=True)
class ReadSchema:
    file: _File
    path: Annotated[str, "The path of a .json file, relative to the pipeline's folder.", _PATH]


@attrs.frozen(kw_only=True)
class WriteSchema(ReadSchema):
    schema: Annotated[Any, "A JSON Schema."]
    expect: _Expect = None
    overwrite: _Overwrite = False


@attrs.frozen(kw_only=True)
class Fixture:
    name: Annotated[str, _WORD] = "sample"
    data: Any
    meta: dict[str, Any] = attrs.Factory(dict)
    stubs: dict[str, Any] = attrs.Factory(dict)


@attrs.frozen(kw_only=True)
class Sample:
    source: _Source
    file: _Anchor = None
    fixture: Annotated[
        Fixture | None, "An object with data, and perhaps a name, meta and stubs."
    ] = None
    stubs: _Stubs = attrs.Factory(dict)
    draft: _Turn = None


@attrs.frozen(kw_only=True)
class Trial:
    source: _Source
    file: _Anchor = None
    fixtures: Annotated[
        list[Fixture],
        "From 1 to 50 objects with data, and perhaps a name, meta and stubs.",
        Limits(minItems=1, maxItems=50),
    ]
    stubs: _Stubs = attrs.Factory(dict)


OPERATIONS = (
    Operation("builder_catalog", "Describe every kind of block.", Nothing, gives.Catalog, "read"),
    Operation("builder_agents", "Say which agents can run.", Refresh, gives.Readinesses, "read"),
    Operation("builder_files", "List the workspace's files.", Refresh, gives.Workspace, "read"),
    Operation("builder_open", "Read a file, with its fixtures.", Open, gives.OpenedDraft, "read"),
    Operation("builder_disk", "Give the hash that a file has now.", OneFile, gives.OnDisk, "read"),
    # A read, so that it ends when its caller hangs up. Only a fix writes, and only new files.
    Operation("builder_check", "Edit and check a draft.", Check, gives.CheckedDraft, "read"),
    Operation("builder_save", "Write a draft to its file.", Save, gives.SavedDraft, "edit"),
    Operation("builder_schema", "Read a schema file.", ReadSchema, gives.SchemaOnDisk, "read"),
    Operation("builder_save_schema", "Write a schema.", WriteSchema, gives.SavedSchema, "edit"),
    Operation("builder_samples", "Show each block's data.", Sample, gives.DraftSamples, "read"),
    Operation("builder_test", "Dry-run a draft on fixtures.", Trial, gives.TestedDraft, "read"),
)
