"""Check the code that a pipeline would run: its function module, and whether it is trusted."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import attrs

from pipo_lang.checking import Checked
from pipo_lang.checking.hooks import functions_of
from pipo_lang.checking.suggestions import suggest
from pipo_lang.diagnostics import At, Diagnostic, KeyPath
from pipo_lang.errors import PipoError
from pipo_runner.compiler.cache import trim_cache
from pipo_runner.compiler.disks import Confined, Disk, Snapshot
from pipo_runner.functions.modules.bundle_format import Bundle
from pipo_runner.home import Home
from pipo_runner.trust import Bounds, untrusted

if TYPE_CHECKING:
    from pipo_runner.functions.modules.module import Module

__all__ = ["Code", "examine_code"]


@attrs.define
class Code:
    diagnostics: list[Diagnostic] = attrs.Factory(list)  # all of them errors
    files: dict[str, str] = attrs.Factory(dict)  # the SHA-256 of the module and its imports
    exports: Sequence[str] = ()
    bundle: Bundle | None = None


def examine_code(checked: Checked, file: str, *, home: Home, to_run: bool, disk: Disk) -> Code:
    """Runs none of it."""
    code, pipeline, folder = Code(), checked.pipeline, disk.real(os.path.dirname(file))
    if not pipeline:
        return code
    module = None
    if pipeline.fn and disk.is_file(os.path.join(folder, pipeline.fn)):
        from pipo_runner.functions.modules.reading import read_module

        module = read_module(pipeline.fn, folder=folder, disk=disk)
        code.files, code.exports = dict(module.files), module.exports
        # A module that cannot be read may well export what it seems to lack.
        if not module.problems:
            code.diagnostics += _missing_exports(checked, module)
    # A snapshot holds no marker, and what it holds came from no template.
    if not isinstance(disk, Snapshot):
        bounds = Bounds(disk.folder, is_to_run=to_run) if isinstance(disk, Confined) else None
        modules = [pipeline.fn, *code.files] if module and pipeline.fn else []
        for path, message, hint in untrusted(file, pipeline, modules, home=home, bounds=bounds):
            code.diagnostics.append(_error(checked, path, PipoError("P052", message, hint=hint)))
    if not module or not checked.ok or code.diagnostics:
        return code

    problems = list(module.problems)
    if to_run and not problems:
        from pipo_runner.functions.modules.bundling import bundle

        try:
            code.bundle = bundle(module, cache=home.cache)
        except PipoError as problem:
            problems.append(problem)
        trim_cache(home.cache)
    for each in problems:
        error = PipoError("P059", each.message, hint=each.hint)
        code.diagnostics.append(_error(checked, ("fn",), error, at="key"))
    return code


def _missing_exports(checked: Checked, module: "Module") -> Iterator[Diagnostic]:
    assert checked.pipeline
    offered = [f"fn.{name}" for name in module.exports]
    for path, function in functions_of(checked.pipeline):
        if function not in offered:
            message = f"{checked.pipeline.fn} does not export '{function.removeprefix('fn.')}'"
            hint = suggest(function, offered, otherwise="export a function of that name")
            yield _error(checked, path, PipoError("P012", message, hint=hint))


def _error(checked: Checked, path: KeyPath, error: PipoError, *, at: At = "value") -> Diagnostic:
    line, col = checked.position(path, at)
    return Diagnostic(
        line=line,
        col=col,
        severity="error",
        code=error.code,
        message=error.message,
        hint=error.hint,
        path=path,
    )
