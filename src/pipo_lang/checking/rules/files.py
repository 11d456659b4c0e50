"""Rules about the other files that a pipeline names."""

from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.hooks import functions_of
from pipo_lang.checking.subject import Subject
from pipo_lang.diagnostics import KeyPath
from pipo_lang.wording import clipped, quoted


def module_exists(subject: Subject) -> Iterator[Finding]:
    module = subject.pipeline.fn
    if module is not None and subject.files(module) is None:
        yield _missing(("fn",), module)


def functions_have_a_module(subject: Subject) -> Iterator[Finding]:
    for path, function in functions_of(subject.pipeline) if subject.pipeline.fn is None else ():
        yield Finding(
            "P012",
            path,
            f"{quoted(function)} is used, but the file names no module of functions",
            hint="add a top-level 'fn' with the path of the module",
        )


def schemas_are_usable(subject: Subject) -> Iterator[Finding]:
    files = {file.name: file for file in subject.schema_files}
    for path, name in subject.schema_names.items():
        if not files[name].exists:
            yield _missing(path, name)
        elif flaw := files[name].flaw:
            message = f"the schema {quoted(name)} cannot be used: {clipped(flaw.message, 400)}"
            yield Finding("P054", path, message, hint=flaw.hint)


def _missing(path: KeyPath, name: str) -> Finding:
    return Finding(
        "P014",
        path,
        f"the file {quoted(name)} cannot be found",
        hint="write a fixed path; this one is not a template"
        if "${" in name
        else "a relative path starts at the folder of the .pipo file",
    )
