"""Read a Python module and what it imports from its own folder, without running either.

Other imports are left to the environment that runs the pipeline, which may not be this one.
"""

import ast
import posixpath
import symtable
import warnings
from collections.abc import Iterator
from importlib.util import decode_source

import attrs

from pipo_lang.errors import PipoError
from pipo_runner.functions.modules.module import Source
from pipo_runner.functions.modules.problems import problem
from pipo_runner.functions.modules.source_files import SourceFiles

__all__ = ["read_graph"]

_NEEDED_BY_THE_HOST = frozenset(
    {"attr", "attrs", "idna", "outcome", "sniffio", "sortedcontainers", "trio"}
)


@attrs.frozen
class _File:
    text: str
    tree: ast.Module
    names: list[str]


def read_graph(
    entry: str, files: SourceFiles
) -> tuple[list[str], dict[str, Source], list[PipoError]]:
    """The entry's public names, every file's source, and the problems."""
    root = posixpath.dirname(entry)
    parsed: dict[str, _File] = {}
    stars: dict[str, list[str]] = {}
    problems = []
    queue = [entry]
    for name in queue:
        try:
            _refuse_taken_name(name, root)
            parsed[name] = _parse(name, files.read(name))
        except PipoError as error:
            problems.append(error)
            continue
        for parts in _imported(parsed[name].tree, package=_package(name, root)):
            found = list(_local_files(root, parts, files))
            queue.extend(each for each in found if each not in queue)
            if parts[-1] == "*":
                stars.setdefault(name, []).extend(found[-1:])

    exporters = [entry]
    for name in exporters:
        exporters.extend(each for each in stars.get(name, []) if each not in exporters)
    names = {each for name in exporters if name in parsed for each in parsed[name].names}
    exports = sorted(name for name in names if not name.startswith("_"))
    return exports, {name: Source(file.text) for name, file in parsed.items()}, problems


def _refuse_taken_name(name: str, root: str) -> None:
    top = name.removeprefix(root).lstrip("/").partition("/")[0].removesuffix(".py")
    if top in _NEEDED_BY_THE_HOST:
        raise problem(name, None, f"Pipo needs the name '{top}' for a library", hint="rename it")


def _parse(name: str, raw: bytes) -> _File:
    try:
        text = decode_source(raw)
    except (SyntaxError, ValueError, LookupError):
        raise problem(name, None, "not UTF-8 text", hint="save the file as UTF-8") from None
    try:
        with warnings.catch_warnings(action="ignore"):
            # Only compiling finds a `return` outside a function, and its like.
            compile(text, "<fn>", "exec", dont_inherit=True)
            tree = ast.parse(text)
            symbols = symtable.symtable(text, "<fn>", "exec").get_symbols()
    except (SyntaxError, ValueError) as error:
        line, cause = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (None, error)
        raise problem(name, line, f"syntax error: {cause}", hint="correct the Python") from None
    except (RecursionError, MemoryError):
        raise problem(name, None, "nested too deeply", hint="split the expression up") from None
    names = [each.get_name() for each in symbols if each.is_assigned() or each.is_imported()]
    return _File(text, tree, names)


def _package(name: str, root: str) -> list[str]:
    return name.removeprefix(root).lstrip("/").split("/")[:-1]


def _imported(tree: ast.Module, *, package: list[str]) -> Iterator[list[str]]:
    """Each dotted name that may be a module: in `from a import b`, b may be one."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package) + 1:
            base = package[: len(package) + 1 - node.level] if node.level else []
            parts = node.module.split(".") if node.module else []
            yield from ([*base, *parts, alias.name] for alias in node.names)


def _local_files(root: str, parts: list[str], files: SourceFiles) -> Iterator[str]:
    """The files that importing `parts` would run, outermost first."""
    stem = root
    for part in parts:
        stem = posixpath.join(stem, part)
        if files.disk.is_file(files.path(f"{stem}/__init__.py")):
            yield f"{stem}/__init__.py"
        elif files.disk.is_file(files.path(f"{stem}.py")):
            yield f"{stem}.py"
            return
