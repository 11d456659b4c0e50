"""Turn a template's files into a scaffold's, in memory, with its marker if it needs one."""

import hashlib
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from pipo_cli.scaffolding.quoting import fill_structured
from pipo_cli.scaffolding.template import DESCRIPTION, NEVER_COPIED, File, Template, hash_of
from pipo_cli.scaffolding.variables import Values, values_for
from pipo_connectors.catalog import CATALOG
from pipo_lang.checking import check
from pipo_lang.errors import PipoError
from pipo_lang.wording import quoted
from pipo_runner.trust import MARKER, Origin, packages_in, programs_in

__all__ = ["render"]

_STRUCTURED = (".pipo", ".json", ".yaml", ".yml")
_CODE = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".py")


def render(template: Template, name: str, settings: Mapping[str, str]) -> list[File]:
    """Every path in the result is distinct and stays inside the scaffold's folder."""
    values = values_for(name, template.description().variables, settings)
    originals = template.files()
    files: dict[str, File] = {}
    for original in originals:
        if original.path != DESCRIPTION:
            file = _rendered(original, values)
            if files.setdefault(file.path, file) is not file:
                message = f"{template.name} makes {file.path} twice"
                raise PipoError("bad_template", message, hint="rename one of those files")
    if f"{name}.pipo" not in files:
        hint = "put a file named {{name}}.pipo at the top of the template"
        raise PipoError("bad_template", f"{template.name} makes no {name}.pipo", hint=hint)
    if template.trusted or not (modules := _hashes_of_code(list(files.values()))):
        return list(files.values())
    origin = Origin(template=template.name, template_hash=hash_of(originals), modules=modules)
    # First, so that an interrupted write never leaves code without its marker.
    return [File(MARKER, origin.encoded()), *files.values()]


def _rendered(original: File, values: Values) -> File:
    path = values.fill(original.path, where=original.path).removesuffix(".tmpl")
    if "\0" in path or {"", ".", "..", *NEVER_COPIED} & set(path.lower().split("/")):
        message = f"{original.path} would be written to {quoted(path)}"
        hint = f"a template writes only below the new folder, and neither .git nor {MARKER}"
        raise PipoError("bad_template", message, hint=hint)
    try:
        text = original.content.decode()
    except UnicodeDecodeError:
        return original._replace(path=path)
    if path.endswith(_STRUCTURED):
        text = fill_structured(text, values, path=path)
    else:
        text = values.fill(text, where=path)
    return File(path, text.encode(), original.executable)


def _hashes_of_code(files: Sequence[File]) -> dict[str, str]:
    paths = {path.lower() for file in files for path in _code_named_by(file)}
    code = (file for file in files if file.path.lower() in paths)
    return {file.path: hashlib.sha256(file.content).hexdigest() for file in code}


def _code_named_by(file: File) -> Iterator[str]:
    # Also a module that nothing imports yet, and a pipeline too broken to tell what it runs:
    # one small edit would otherwise start code that nobody has read.
    if file.path.lower().endswith(_CODE):
        yield file.path
    elif file.path.lower().endswith(".pipo"):
        pipeline = check(file.content, CATALOG, lambda _: None).pipeline
        if pipeline is None or any(programs_in(pipeline)) or any(packages_in(pipeline)):
            yield file.path
        if pipeline and pipeline.fn:
            yield posixpath.normpath(posixpath.join(posixpath.dirname(file.path), pipeline.fn))
