"""The settings of the `file` output, its checks and the `file` tap."""

import posixpath
from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest, OutputManifest, TapManifest
from pipo_connectors.outputs import Write
from pipo_lang.model.fields import PATH
from pipo_lang.values import Value, as_text

__all__ = ["FILE", "FILE_TAP", "CheckedFile", "FileSettings"]


@attrs.frozen(kw_only=True)
class FileSettings:
    """Write each packet to a file."""

    path: Annotated[str, "The file, relative to the pipeline file.", PATH]
    format: Annotated[Literal["jsonl", "json", "csv", "text"], "The file's format."] = "jsonl"
    mode: Annotated[Literal["append", "write"], "Add to the file, or replace it."] = "append"
    formulas: Annotated[
        Literal["escape", "keep"], "Whether CSV text that a spreadsheet would run gets a leading '."
    ] = "escape"


@attrs.frozen(kw_only=True)
class CheckedFile:
    path: Annotated[str | None, "The file. Default: the one that was written.", PATH] = None


@attrs.frozen(kw_only=True)
class FileExistsSettings(CheckedFile):
    """A regular file exists."""


@attrs.frozen(kw_only=True)
class FileNonemptySettings(CheckedFile):
    """A regular file exists and is not empty."""


@attrs.frozen(kw_only=True)
class LineContainsSettings(CheckedFile):
    """A line of the file holds some text."""

    value: Annotated[str, "The text. A packet's id or key must be in that packet's own record."]


@attrs.frozen(kw_only=True)
class ChecksumSettings(CheckedFile):
    """The whole file has a given SHA-256."""

    sha256: Annotated[str, "64 hex digits."]


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    path = as_text(settings.get("path"))
    claim = posixpath.normpath(path) if settings.get("mode") == "write" else None
    return Write(unit_id, path, data, claim)


def _check(settings: type, name: str) -> Manifest:
    return Manifest(
        settings=settings,
        grants=lambda checked: [Grant("read", checked.path)] if checked.path else [],
        implementation=f"pipo_connectors.file.checks:{name}",
    )


FILE = OutputManifest(
    settings=FileSettings,
    starter={"path": "./out/<id>.jsonl", "format": "jsonl", "mode": "append"},
    grants=lambda settings: [Grant("write", settings.path)],
    prepare=_prepare,
    overwrites=lambda block: block.get("mode") == "write",
    implementation="pipo_connectors.file.output:FileOutput",
    batches=True,
    checks={
        "file_exists": _check(FileExistsSettings, "FileExists"),
        "file_nonempty": _check(FileNonemptySettings, "FileNonempty"),
        "line_contains": _check(LineContainsSettings, "LineContains"),
        "checksum": _check(ChecksumSettings, "Checksum"),
    },
)

FILE_TAP = TapManifest(
    settings=FileSettings,
    starter={"path": "./out/<id>.jsonl", "format": "jsonl", "mode": "append"},
    grants=FILE.grants,
    prepare=_prepare,
    implementation="pipo_connectors.file.tap:FileTap",
)
