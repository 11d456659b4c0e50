"""Change a draft's text as the page asks, and say what `pipo check` makes of it."""

import os
from contextlib import suppress

from pipo_engine.builder.bounds import BoundedDisk, Bounds
from pipo_engine.builder.worker.diagnoses import diagnoses_of, fix_named
from pipo_lang.editing import rename_step, rewrite
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load
from pipo_lang.model.outline import outline_of
from pipo_lang.values import Value
from pipo_runner.compiler.files import Compiled, compile_file
from pipo_runner.home import is_pipeline_name

__all__ = ["compiled_draft", "examine", "file_for", "revise", "value_of"]


def value_of(source: str) -> Value:
    with suppress(YamlError):
        return load(source).value
    return None


def file_for(bounds: Bounds, value: Value) -> str:
    """Where a draft that has no file yet would be saved."""
    name = value.get("name") if isinstance(value, dict) else None
    name = name if isinstance(name, str) and is_pipeline_name(name) else "untitled"
    return os.path.join(bounds.workspace, name, f"{name}.pipo")


def compiled_draft(
    bounds: Bounds, file: str, source: str | bytes, *, to_run: bool = False
) -> Compiled:
    content = source.encode() if isinstance(source, str) else source
    disk = BoundedDisk(bounds)
    return compile_file(file, home=bounds.home, source=content, to_run=to_run, confined_to=disk)


def examine(bounds: Bounds, *, file: str, source: str | bytes) -> dict[str, Value]:
    compiled = compiled_draft(bounds, file, source)
    value = compiled.checked.definition
    is_mapping = isinstance(value, dict)
    return {
        "file": file,
        "pipeline": value if is_mapping else None,
        "diagnostics": diagnoses_of(source, compiled),
        "ok": compiled.plan is not None,
        "graph": {"nodes": outline_of(value)} if is_mapping else None,
        "exports": list(compiled.exports),
    }


def revise(
    bounds: Bounds,
    *,
    file: str | None,
    source: str,
    value: Value,
    rename: tuple[str, str] | None,
    fix: str | None,
) -> Value:
    """With a `value`, the `source` is its base. The engine makes what the answer `creates`."""
    try:
        if value is not None:
            source = rewrite(source, value)
        if rename:
            source = rename_step(source, *rename)
    except PipoError as error:
        raise PipoError("bad_request", error.message, hint=error.hint) from None
    file, creates = file or file_for(bounds, value or value_of(source)), {}
    if fix:
        chosen = fix_named(fix, source, compiled_draft(bounds, file, source))
        source, creates = chosen.source or source, dict(chosen.creates)
    return examine(bounds, file=file, source=source) | {"source": source, "creates": creates}
