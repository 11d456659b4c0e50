"""Give each diagnostic its block and its fixes."""

import zlib

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_lang.diagnostics import Diagnostic
from pipo_lang.errors import PipoError
from pipo_lang.fixing import Fix, fixes_for
from pipo_lang.loading import source_text
from pipo_lang.values import Value
from pipo_runner.compiler.files import Compiled

__all__ = ["diagnoses_of", "fix_named"]

_MOST_WITH_FIXES = 50


def diagnoses_of(source: str | bytes, compiled: Compiled) -> list[Value]:
    return [
        {
            **attrs.asdict(each),
            "path": None if each.path is None else list(each.path),
            "step": _step_of(each),
            "fixes": [
                {"id": id, "title": fix.title, "creates": list(fix.creates)}
                for id, fix in (_fixes(source, each) if place < _MOST_WITH_FIXES else {}).items()
            ],
        }
        for place, each in enumerate(compiled.diagnostics)
    ]


def fix_named(id: str, source: str, compiled: Compiled) -> Fix[str]:
    for each in compiled.diagnostics:
        if id.startswith(_prefix(each)) and (fix := _fixes(source, each).get(id)):
            return fix
    raise PipoError("conflict", "that fix no longer applies", hint="check the draft again")


def _fixes(source: str | bytes, diagnostic: Diagnostic) -> dict[str, Fix[str]]:
    if isinstance(source, bytes):
        if diagnostic.path is None:  # it may not even be text
            return {}
        source = source_text(source)
    fixes = fixes_for(source, diagnostic, CATALOG)
    return {f"{_prefix(diagnostic)}{zlib.crc32(fix.title.encode()):08x}": fix for fix in fixes}


def _prefix(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.code}:{diagnostic.line}:{diagnostic.col}:"


def _step_of(diagnostic: Diagnostic) -> str | None:
    match diagnostic.path:
        case ("nodes" | "inputs", str(id), *_):
            return id
        case ("input", *_):
            return "input"
        case ("output" | "delivered", *_):
            return "output"
    return None
