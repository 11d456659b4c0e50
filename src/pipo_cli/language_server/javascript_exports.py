"""Find the declarations of a JavaScript or TypeScript module's exports, without running it."""

import functools
import re
from collections.abc import Iterator

from tree_sitter import Node

from pipo_lang.assisting.sketch import Span
from pipo_lang.assisting.surroundings import Export
from pipo_runner.functions.modules.javascript.syntax import Syntax, has_token, text_of
from pipo_runner.functions.modules.module import Module

__all__ = ["exports_of"]

_MOST_EXPORTS = 500
_COMMENT_MARKS = re.compile(r"^\s*(?:/\*+|//+|\*+(?!/)) ?|\*+/$", re.MULTILINE)
_IMPORTED = ("import_clause", "named_imports", "export_clause")


def exports_of(module: Module) -> dict[str, Export]:
    """One whose declaration is not found, such as a destructured name, leads to the entry."""
    if module.entry not in module.sources:
        return {}
    finder, text = _Finder(module), module.sources[module.entry].text
    return {
        name: finder.declaration(name)
        or Export(file=module.entry, text=text, name=Span(0, 0), signature=name, description="")
        for name in module.exports[:_MOST_EXPORTS]
    }


class _Finder:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._syntax = functools.cache(lambda file: Syntax(module.sources[file].text))

    def declaration(self, exported: str) -> Export | None:
        waiting = [(self._module.entry, exported)]
        for file, name in waiting:
            for statement in self._syntax(file).root.named_children:
                for declaration in _declarations_in(statement):
                    if (written := _field(declaration, "name")) and text_of(written) == name:
                        return self._export(file, statement, declaration, written)
                waiting += [way for way in self._ways(file, statement, name) if way not in waiting]
        return None

    def _ways(self, file: str, statement: Node, name: str) -> Iterator[tuple[str, str]]:
        """Each file and name that `statement` may take `name` from."""
        if statement.type not in ("import_statement", "export_statement"):
            return
        if source := _field(statement, "source"):
            file = self._module.sources[file].imports.get(text_of(source), "")
        if file not in self._module.sources:
            return
        if has_token(statement, "*"):
            yield file, name
        for specifier in _specifiers_in(statement):
            original = _field(specifier, "name")
            if original and text_of(_field(specifier, "alias") or original) == name:
                yield file, text_of(original)

    def _export(self, file: str, statement: Node, declaration: Node, name: Node) -> Export:
        text = self._module.sources[file].text
        start = len(text.encode()[: name.start_byte].decode(errors="ignore"))
        function = _field(declaration, "value") or declaration
        parameters = ""
        if listed := _field(function, "parameters"):
            parameters = " ".join(text_of(listed).split())
        elif lone := _field(function, "parameter"):
            parameters = f"({text_of(lone)})"
        return Export(
            file=file,
            text=text,
            name=Span(start, start + len(text_of(name))),
            signature=text_of(name) + parameters,
            description=_comment_above(statement),
        )


def _field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def _declarations_in(statement: Node) -> list[Node]:
    declaration = _field(statement, "declaration") or statement
    if declaration.type in ("lexical_declaration", "variable_declaration"):
        return declaration.named_children
    return [declaration] if declaration.type.endswith("function_declaration") else []


def _specifiers_in(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type in _IMPORTED:
            yield from _specifiers_in(child)
        elif child.type.endswith("_specifier"):
            yield child


def _comment_above(node: Node) -> str:
    lines: list[str] = []
    while (above := node.prev_sibling) and above.type == "comment":
        if above.end_point[0] + 1 != node.start_point[0]:
            break
        lines.insert(0, _COMMENT_MARKS.sub("", text_of(above)).strip())
        node = above
    return "\n".join(lines)
