"""Check a `.pipo` file together with the files that it names, and make its plan."""

import hashlib
import os
from collections.abc import Iterable, Sequence

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_lang.checking import Checked, check
from pipo_lang.diagnostics import Diagnostic
from pipo_lang.errors import PipoError
from pipo_lang.loading import source_text
from pipo_runner.compiler.code import examine_code
from pipo_runner.compiler.disks import Confined, Disk
from pipo_runner.compiler.grants import grants_of
from pipo_runner.home import Home
from pipo_runner.plan import Plan

__all__ = ["MOST_BYTES", "Compiled", "compile_file"]

# More than the checker accepts, so that it can say so, and little enough to read at once.
MOST_BYTES = 16 << 20


@attrs.frozen
class Compiled:
    checked: Checked
    diagnostics: list[Diagnostic]  # the checker's, and those on the module and on trust
    plan: Plan | None  # None if there are errors
    exports: Sequence[str] = ()


def compile_file(
    path: str,
    *,
    home: Home,
    source: bytes | None = None,
    to_run: bool = False,
    confined_to: str | Disk | None = None,
    also: Iterable[str] = (),
) -> Compiled:
    """Raises `PipoError` only if the file itself cannot be read.

    With `source`, the path only anchors relative paths. The module is bundled only `to_run`
    it, since that can take a second. What an agent wrote is `confined_to` a folder or a snapshot.
    Beyond a folder it sees only the files in `also`, named as in a plan's `files`.
    """
    file, disk = os.path.abspath(path), Disk() if confined_to is None else confined_to
    if isinstance(disk, str):
        disk = Confined(disk, home=home, also=also)
    folder = disk.real(os.path.dirname(file))
    hashes: dict[str, str] = {}

    def read_named(name: str) -> bytes | None:
        if not disk.is_file(named := os.path.join(folder, name)):
            return None
        try:
            content = disk.read(named, MOST_BYTES)
        except (OSError, ValueError):
            return None
        hashes[name] = hashlib.sha256(content).hexdigest()
        return content

    try:
        source = disk.read(file, MOST_BYTES) if source is None else source
    except OSError as error:
        raise PipoError(
            "not_found", f"cannot read {path}: {error.strerror}", hint="name a .pipo file"
        ) from None
    checked = check(source, CATALOG, read_named)
    code = examine_code(checked, file, home=home, to_run=to_run, disk=disk)
    diagnostics = sorted(
        [*checked.diagnostics, *code.diagnostics], key=lambda d: (d.line, d.col, d.code)
    )
    if not checked.ok or code.diagnostics:
        return Compiled(checked, diagnostics, None, code.exports)
    assert checked.pipeline
    plan = Plan(
        file=file,
        source=source_text(source),
        definition=checked.definition,
        expressions=checked.expressions,
        schemas=checked.schemas,
        files=hashes | code.files,
        grants=grants_of(checked.pipeline, checked.expressions.__getitem__),
        bundle=code.bundle,
    )
    return Compiled(checked, diagnostics, plan, code.exports)
