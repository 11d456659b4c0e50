"""Check an unsaved text as `pipo check` would the file, noting which other files that took."""

import os

import attrs
from lsprotocol import types

from pipo_cli.language_server.documents import Document
from pipo_lang.assisting.extents import extents_from
from pipo_lang.checking import check_together
from pipo_lang.diagnostics import Diagnostic
from pipo_lang.loading import Position
from pipo_runner.compiler.disks import Disk, Snapshot
from pipo_runner.compiler.files import compile_file
from pipo_runner.home import Home

__all__ = ["Verdict", "verdict_on", "warm_up"]

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_SMALL_PIPELINE = b"""\
{pipo: 1, name: a, fn: a.ts, input: {via: http, schema: a.json, validate: [exists(data)]},
 output: {from: input, to: stdout}}
"""

_Stamp = tuple[int, int, int] | None


@attrs.frozen
class Verdict:
    document: Document
    findings: list[tuple[Diagnostic, types.Diagnostic]] = attrs.Factory(list)
    stamps: dict[str, _Stamp] = attrs.Factory(dict)

    def is_outdated(self) -> bool:
        """Whether a file that the check read, or looked for, has changed since."""
        return any(_stamp_of(path) != stamp for path, stamp in self.stamps.items())


def verdict_on(document: Document, home: Home) -> Verdict:
    disk, text = _NotingDisk(), document.text
    source = text.source.encode(errors="surrogatepass")
    compiled = compile_file(document.file, home=home, source=source, confined_to=disk)
    found = list(compiled.diagnostics)
    if compiled.plan:
        found += check_together({document.file: compiled.checked}).get(document.file, ())
    starts = [text.offset_of(Position(each.line, each.col)) for each in found]
    spans = extents_from(starts, document.sketch) if found else ()
    findings = [
        (each, _shown(each, text.range_of(span))) for each, span in zip(found, spans, strict=True)
    ]
    return Verdict(document, findings, disk.stamps)


def warm_up(home: Home) -> None:
    """Load the parsers and build the validators, which the first edit would otherwise wait for."""
    files = {"a.pipo": _SMALL_PIPELINE, "a.ts": b"export const a = 1", "a.json": b"{}"}
    compile_file("/a.pipo", home=home, confined_to=Snapshot("/", files))


def _shown(found: Diagnostic, where: types.Range) -> types.Diagnostic:
    return types.Diagnostic(
        range=where,
        message=f"{found.message}\nhint: {found.hint}",
        severity=_SEVERITIES[found.severity],
        code=found.code,
        source="pipo",
    )


class _NotingDisk(Disk):
    """It stamps a file before reading it, so that a save in between still counts as a change."""

    def __init__(self) -> None:
        self.stamps: dict[str, _Stamp] = {}

    def is_file(self, path: str) -> bool:
        self.stamps.setdefault(path, _stamp_of(path))
        return super().is_file(path)

    def read(self, path: str, most: int) -> bytes:
        self.stamps.setdefault(path, _stamp_of(path))
        return super().read(path, most)


def _stamp_of(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
