"""Compare a fixture's report with the snapshot that was kept of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.values import (
    UNDEFINED,
    JsonError,
    Value,
    read_stored_json,
    write_json,
    write_json_indented,
)
from pipo_runner.dry_run.report import Report
from pipo_runner.operations.changes import changes

__all__ = ["Verdict", "differences", "judge", "snapshot_of"]


@attrs.frozen
class Verdict:
    report: Report
    status: Literal["pass", "fail", "new", "updated"]
    differences: list[str] = attrs.Factory(list)


def snapshot_of(fixture: str, folder: Path) -> Path:
    return folder / "__snapshots__" / f"{fixture}.snap.json"


def judge(report: Report, folder: Path, *, update: bool) -> Verdict:
    """Write the snapshot if it is missing, or if it differs and `update` is set."""
    if report.fault:
        return Verdict(report, "fail")
    file = snapshot_of(report.fixture, folder)
    result = report.as_value()
    try:
        if not file.exists():
            _write(file, result)
            return Verdict(report, "new")
        if not (found := _compare(file.read_bytes(), result)):
            return Verdict(report, "pass")
        if update:
            _write(file, result)
    except JsonError as error:
        return Verdict(report, "fail", [f"$: {error.message}"])
    except OSError as error:
        message = f"cannot use the snapshot {file}: {error.strerror}"
        raise PipoError("io", message, hint="check that folder's permissions") from None
    return Verdict(report, "updated") if update else Verdict(report, "fail", found)


def differences(old: Value, new: Value) -> Iterator[str]:
    for path, before, after in changes(old, new, "$"):
        yield f"{path}: {_shown(before)} → {_shown(after)}"


def _compare(stored: bytes, result: Value) -> list[str]:
    try:
        old = read_stored_json(stored.removeprefix(b"\xef\xbb\xbf"))
    except JsonError as error:
        return [f"$: the snapshot cannot be read: {error.message}"]
    return [] if write_json(old) == write_json(result) else list(differences(old, result))


def _shown(value: Value) -> str:
    return "(missing)" if value is UNDEFINED else write_json(value)


def _write(file: Path, result: Value) -> None:
    content = f"{write_json_indented(result)}\n".encode()
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content)
