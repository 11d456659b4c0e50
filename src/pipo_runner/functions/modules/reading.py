"""Read a `fn:` module: its exports, its files and its problems.

No user code runs and no compiler loads, so this is quick, and safe on a stranger's files.
"""

from typing import Literal

from pipo_runner.compiler.disks import Disk
from pipo_runner.functions.modules.module import Module, Source
from pipo_runner.functions.modules.problems import problem
from pipo_runner.functions.modules.source_files import SourceFiles, TooLarge

__all__ = ["Module", "read_module"]

_MOST_PROBLEMS = 20


def read_module(path: str, *, folder: str, disk: Disk | None = None) -> Module:
    """Read `path`, as written in a pipeline file in `folder`. Bad input only gives `problems`."""
    language: Literal["javascript", "python"] = "python" if path.endswith(".py") else "javascript"
    files = SourceFiles(folder, disk or Disk())
    entry = path
    exports: list[str] = []
    sources: dict[str, Source] = {}
    if "\0" in path or not path.endswith((".js", ".mjs", ".ts", ".mts", ".py")):
        hint = "name a file that ends in .ts, .mts, .js, .mjs or .py"
        problems = [problem(path, None, "not a function module", hint=hint)]
    else:
        if language == "python":
            from pipo_runner.functions.modules.python_graph import read_graph

            entry = files.name(files.path(path))
        else:
            from pipo_runner.functions.modules.javascript.graph import read_graph

            entry = files.name(files.disk.real(files.path(path)))
        try:
            exports, sources, problems = read_graph(entry, files)
        except TooLarge as refusal:
            problems = [refusal.problem]
    return Module(
        language=language,
        entry=entry,
        exports=exports,
        files=files.hashes,
        problems=problems[:_MOST_PROBLEMS],
        sources=sources,
    )
