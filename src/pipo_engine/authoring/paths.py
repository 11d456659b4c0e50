"""Which files an agent may write: few, small, inside its folder, and inert until Pipo runs them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from pipo_lang.errors import PipoError
from pipo_lang.wording import clipped, listed, quoted
from pipo_runner.home import is_pipeline_name

__all__ = ["files_to_write"]

_MOST_FILES = 32
_MOST_FILE_BYTES = 256 << 10
_MOST_BYTES = 1 << 20
_LONGEST_NAME = 64
_LONGEST_PATH = 200

_PATH = re.compile(r"\w[\w.-]*(/\w[\w.-]*){0,7}", re.ASCII)
# Under UTF-7 and its like, what a human reads as a comment can be code to Python.
_ANOTHER_ENCODING = re.compile(rb"coding[:=][ \t]*(?!utf-?8\b)[-\w.]", re.IGNORECASE)
_ENDINGS = (
    ".js", ".mjs", ".ts", ".mts", ".py", ".json", ".jsonl", ".csv", ".txt", ".md", ".sql", ".sh",
)  # fmt: skip
# Interpreters, test runners, package managers and coding agents look for these unasked.
_FOUND_BY_TOOLS = (
    "node_modules", "__pycache__", "__tests__", "__mocks__", "__main__.py", "conftest.py",
    "setup.py", "noxfile.py", "sitecustomize.py", "usercustomize.py", "test*.py", "*_test.*",
    "test.*s", "test-*.*s", "*-test.*s", "*.test.*", "*.spec.*", "*.config.*", "*.d.ts",
    "test*.txt", "package.json", "package-lock.json", "[tj]sconfig*.json", "deno.json",
    "requirements*.txt", "cmakelists.txt", "claude*.md", "agent*.md", "gemini.md", "skill.md",
)  # fmt: skip


def files_to_write(name: str, source: str, files: Mapping[str, str]) -> dict[str, bytes]:
    """The source among them. Raises `bad_request` or `too_large`."""
    if not is_pipeline_name(name) or len(name) > _LONGEST_NAME:
        hint = f"use up to {_LONGEST_NAME} lower-case letters, digits and '-', and not 'engine'"
        raise PipoError("bad_request", f"{quoted(name)} cannot be a pipeline's name", hint=hint)
    if len(files) > _MOST_FILES:
        message = f"there are {len(files):,} files"
        raise PipoError("bad_request", message, hint=f"send at most {_MOST_FILES}")
    for path in files:
        _require_harmless(path)
    texts = {f"{name}.pipo": source, **files}
    _require_distinct(texts)
    written = {path: _encoded(path, text) for path, text in sorted(texts.items())}
    if sum(map(len, written.values())) > _MOST_BYTES:
        raise PipoError("too_large", "the files exceed 1 MiB together", hint="send less")
    return written


def _require_harmless(path: str) -> None:
    if len(path) > _LONGEST_PATH or not _PATH.fullmatch(path):
        raise _refusal(
            path,
            "is not a plain relative path",
            "write it like fixtures/sample.json: up to 8 parts of ASCII letters, digits, '_', '-' "
            "and '.', none of which begins with '.' or '-'",
        )
    parts = path.lower().split("/")
    if not path.endswith(_ENDINGS) or any(part.endswith(".pipo") for part in parts):
        hint = f"use {listed(_ENDINGS)}; the pipeline's own file is `source`"
        raise _refusal(path, "is not a kind of file that an agent may write", hint)
    is_found = any(fnmatchcase(part, each) for part in parts for each in _FOUND_BY_TOOLS)
    # The first would make the folder a package, and Node runs every script in the second.
    is_script_in_test = "test" in parts[:-1] and path.endswith(("js", "ts"))
    if is_found or parts == ["__init__.py"] or is_script_in_test:
        raise _refusal(path, "has a name that other tools load unasked", "choose another name")


def _require_distinct(paths: Mapping[str, str]) -> None:
    spellings: dict[str, str] = {}
    for path in paths:
        for folder in map(str, PurePosixPath(path).parents):
            if folder in paths:
                raise _refusal(folder, "is both a file and a folder", "rename one of them")
        for each in (path, *map(str, PurePosixPath(path).parents)):
            if (other := spellings.setdefault(each.lower(), each)) != each:
                raise _refusal(each, f"differs from {quoted(other)} only by case", "rename one")


def _encoded(path: str, text: str) -> bytes:
    if len(content := text.encode(errors="replace")) > _MOST_FILE_BYTES:
        raise PipoError("too_large", f"{quoted(path)} exceeds 256 KiB", hint="make it smaller")
    if b"\0" in content:
        raise _refusal(path, "holds a NUL character", "send text, and write NUL as an escape")
    head = b"\n".join(content.split(b"\n", 2)[:2])
    if path.endswith(".py") and b"#" in head and _ANOTHER_ENCODING.search(head):
        raise _refusal(path, "declares an encoding other than UTF-8", "remove that line")
    return content


def _refusal(path: str, fault: str, hint: str) -> PipoError:
    return PipoError("bad_request", f"{quoted(clipped(path, _LONGEST_PATH))} {fault}", hint=hint)
