"""Find the declarations of a Python module's functions, without running it."""

import ast
import re
import warnings
from collections.abc import Iterator

from pipo_lang.assisting.sketch import Span
from pipo_lang.assisting.surroundings import Export
from pipo_runner.functions.modules.module import Module

__all__ = ["exports_of"]

_NEVER_CALLABLE = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Set, ast.Dict)


def exports_of(module: Module) -> dict[str, Export]:
    """Constants and imported libraries are left out."""
    declared: dict[str, Export] = {}
    aliases: dict[str, str] = {}
    for file, source in reversed(module.sources.items()):  # the entry is first, and wins
        with warnings.catch_warnings(action="ignore"):
            statements = list(_top_level(ast.parse(source.text)))
        for statement in statements:
            declared |= _declared_by(statement, file, source.text)
            if isinstance(statement, ast.ImportFrom):
                aliases |= {each.asname: each.name for each in statement.names if each.asname}
    found = {name: declared.get(aliases.get(name, name)) for name in module.exports}
    return {name: export for name, export in found.items() if export}


def _top_level(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _top_level(child)
        elif isinstance(child, ast.stmt):
            yield child


def _declared_by(statement: ast.stmt, file: str, text: str) -> dict[str, Export]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            signature = f"{name}({ast.unparse(statement.args)})"
            description = ast.get_docstring(statement) or ""
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=value)
        ) if not isinstance(value, _NEVER_CALLABLE):
            signature, description = name, ""
        case _:
            return {}
    line = len(text) - len(text.split("\n", statement.lineno - 1)[-1])
    written = re.compile(rf"\b{re.escape(name)}\b").search(text, line)
    span = Span(*written.span()) if written else Span(line, line)
    export = Export(file=file, text=text, name=span, signature=signature, description=description)
    return {name: export}
