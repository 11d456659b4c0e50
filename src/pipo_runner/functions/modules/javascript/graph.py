"""Read a JavaScript or TypeScript module and every file that it loads."""

import os
from itertools import islice

from pipo_connectors.formats.text import decode_text
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, read_json
from pipo_runner.functions.modules.javascript.linking import Linker
from pipo_runner.functions.modules.javascript.outline import Outline, outline_of
from pipo_runner.functions.modules.javascript.resolution import Resolver, Unresolved
from pipo_runner.functions.modules.javascript.restrictions import is_commonjs, violations
from pipo_runner.functions.modules.javascript.syntax import Syntax, TooDeep, line_of, text_of
from pipo_runner.functions.modules.module import Source
from pipo_runner.functions.modules.problems import problem
from pipo_runner.functions.modules.source_files import SourceFiles

__all__ = ["read_graph"]

_MOST_MISSING_NAMES = 20  # each costs a search for the nearest spelling


def read_graph(
    entry: str, files: SourceFiles
) -> tuple[list[str], dict[str, Source], list[PipoError]]:
    """The entry's exports, every file's source, and the problems."""
    graph = _Graph(entry, files)
    graph.read()
    linker = Linker(graph.outlines, graph.sources)
    missing = islice(linker.missing_names(), _MOST_MISSING_NAMES)
    return linker.exports(entry), graph.sources, [*graph.problems, *missing]


class _Graph:
    def __init__(self, entry: str, files: SourceFiles) -> None:
        self._entry = entry
        self._files = files
        self._resolver = Resolver(files.disk)
        self._queue = [entry]
        # For each file, the import in the user's own code that first led to it.
        self._origins: dict[str, tuple[str, int, str] | None] = {entry: None}
        self.sources: dict[str, Source] = {}
        self.outlines: dict[str, Outline] = {}
        self.problems: list[PipoError] = []

    def read(self) -> None:
        for name in self._queue:
            try:
                self._read_file(name)
            except PipoError as error:
                self._report(name, error)
            except TooDeep:
                hint = "split up its longest expressions"
                self._report(name, problem(name, None, "nested too deeply", hint=hint))

    def _report(self, name: str, error: PipoError) -> None:
        """A problem in a package is reported at the user's import of it."""
        if origin := self._origins[name]:
            importer, line, specifier = origin
            message = f"cannot import '{specifier}': {error.message}"
            error = problem(importer, line, message, hint=error.hint)
        self.problems.append(error)

    def _read_file(self, name: str) -> None:
        text = _decoded(name, self._files.read(name))
        self.sources[name] = Source(text)
        if name.endswith(".json"):
            self.outlines[name] = _json_outline(name, text)
            return
        in_package = self._origins[name] is not None
        syntax = Syntax(text)
        if name.endswith((".cjs", ".cts")) or is_commonjs(syntax):
            hint = "choose a package that ships ES modules, such as lodash-es for lodash"
            raise problem(
                name,
                None,
                "it is CommonJS, and only ES modules can be bundled",
                hint=hint if in_package else "use `import` and `export`, in a .js or .ts file",
            )
        error = syntax.first_error()
        # In published code, an error is more likely the grammar's. The compiler will judge.
        if error and not in_package:
            near = text_of(error).strip().partition("\n")[0][:40]
            cause = f": expected {error.type!r}" if error.is_missing else f" near {near!r}"
            hint = "correct it; look for an unclosed bracket or quote here or just above"
            raise problem(name, line_of(error), f"syntax error{cause}", hint=hint)
        outline = outline_of(syntax, typescript=name.endswith("ts"))
        self._follow(name, outline)
        if not error:
            self.outlines[name] = outline
            is_entry = name == self._entry
            for each in violations(name, syntax, outline, is_entry=is_entry, in_package=in_package):
                self._report(name, each)

    def _follow(self, name: str, outline: Outline) -> None:
        folder = os.path.dirname(self._files.path(name))
        first_lines: dict[str, int] = {}
        for each in outline.imports:
            first_lines.setdefault(each.specifier, each.line)
        for specifier, line in first_lines.items():
            try:
                target = self._files.name(self._resolver.resolve(specifier, folder=folder))
            except Unresolved as error:
                message = f"cannot import '{specifier}': {error.reason}"
                self._report(name, problem(name, line, message, hint=error.hint))
                continue
            self.sources[name].imports[specifier] = target
            if target not in self._origins:
                origin = self._origins[name] or (name, line, specifier)
                self._origins[target] = origin if "node_modules" in target.split("/") else None
                self._queue.append(target)


def _decoded(name: str, raw: bytes) -> str:
    try:
        text = raw.decode("utf-8-sig")  # spares nearly every check the import of a decoder
    except UnicodeDecodeError:
        try:
            text = decode_text(raw)
        except PipoError:
            raise problem(name, None, "not a text file", hint="save the file as UTF-8") from None
    # The parser, the compiler and the engine must count lines alike.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _json_outline(name: str, text: str) -> Outline:
    try:
        value = read_json(text)
    except JsonError as error:
        raise problem(name, None, error.message, hint=error.hint) from None
    return Outline(values={"default", *(value if isinstance(value, dict) else ())})
