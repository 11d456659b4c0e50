"""Keep code that came with someone else's template from running until a person accepts it.

A scaffold's marker names its template and hashes its code. The home's `trust.json` lists the
accepted templates. A file that no marker lists is the user's own. A marker or a list that is
damaged trusts nothing, and is never overwritten.
"""

import hashlib
import os
import shlex
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypeVar

import attrs
import msgspec

from pipo_connectors.capabilities.folder import Folder, make_folders
from pipo_connectors.catalog import BUILT_IN
from pipo_lang.diagnostics import KeyPath
from pipo_lang.errors import PipoError
from pipo_lang.model.catalog import PROGRAM_AGENTS
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.values import iso_time, read_json, write_json_indented
from pipo_runner.home import Home

__all__ = [
    "MARKER",
    "Bounds",
    "Origin",
    "packages_in",
    "programs_in",
    "scaffold_around",
    "store_of",
    "trust_scaffold",
    "trust_template",
    "untrusted",
]

MARKER = ".pipo-origin.json"

_State = TypeVar("_State")


@attrs.frozen(kw_only=True)
class Origin:
    """The content of a marker."""

    template: str
    template_hash: str
    modules: dict[str, str]  # SHA-256 by path, relative to the marker

    def encoded(self) -> bytes:
        return _encoded(self)


@attrs.frozen(kw_only=True)
class _Store:
    version: Literal[1]
    templates: dict[str, dict[str, str]]  # by hash


@attrs.frozen
class Bounds:
    """For an agent's source. A marker beyond `folder` only bars a run, and is never described."""

    folder: str
    is_to_run: bool


def untrusted(
    file: str, pipeline: Pipeline, module_files: Iterable[str], *, home: Home, bounds: Bounds | None
) -> list[tuple[KeyPath, str, str]]:
    """The path, message and hint of each P052. `module_files` are relative to `file`'s folder."""
    folder = os.path.dirname(os.path.abspath(file))
    found: list[tuple[KeyPath, str, str]] = []
    for name in dict.fromkeys(module_files):
        if doubt := _doubt(os.path.join(folder, name), home, bounds):
            found.append((("fn",), *doubt))
            break
    deeds = dict.fromkeys(programs_in(pipeline), "runs a program") | dict.fromkeys(
        packages_in(pipeline), "runs a package's code, whose reach is only declared"
    )
    if deeds and (doubt := _doubt(file, home, bounds)):
        found += [(path, f"this {deed}, and {doubt[0]}", doubt[1]) for path, deed in deeds.items()]
    return found


def programs_in(pipeline: Pipeline) -> Iterator[KeyPath]:
    """The path of each value that makes the pipeline run a program."""
    for name, block in pipeline.named_inputs.items():
        if block.via == "command":
            yield ("input", "via") if pipeline.input else ("inputs", name, "via")
    for name, node in pipeline.nodes.items():
        if node.tap == "exec":
            yield ("nodes", name, "tap")
        if node.transform == "exec":
            yield ("nodes", name, "transform")
        if node.agent in PROGRAM_AGENTS:
            yield ("nodes", name, "agent")


def packages_in(pipeline: Pipeline) -> Iterator[KeyPath]:
    """The path of each connector that is not built in, whether or not it is installed yet."""
    for name, block in pipeline.named_inputs.items():
        if block.via not in BUILT_IN.inputs:
            yield ("input", "via") if pipeline.input else ("inputs", name, "via")
    for name, node in pipeline.nodes.items():
        for verb, action, known in (
            ("tap", node.tap, BUILT_IN.taps),
            ("transform", node.transform, BUILT_IN.transforms),
        ):
            if action and action not in known and not action.startswith("fn."):
                yield ("nodes", name, verb)
    for key, destination in (("output", pipeline.output), ("dead_letter", pipeline.dead_letter)):
        if destination and destination.to not in BUILT_IN.outputs:
            yield (key, "to")


def store_of(home: Home) -> Path:
    return Path(home.path, "trust.json")


def scaffold_around(path: str) -> Path | None:
    """The nearest folder with a marker: `path` itself, or one above it."""
    return next(_marked_folders(Path(os.path.realpath(path))), None)


def trust_template(name: str, template_hash: str, *, home: Home) -> None:
    store = _read_store(home)
    now = iso_time(int(time.time() * 1000))
    store.templates.setdefault(template_hash, {"template": name, "trusted_at": now})
    make_folders(home.path, mode=0o700)
    _replace(store_of(home), _encoded(store))


def trust_scaffold(folder: Path, *, home: Home) -> Origin:
    """Accept the listed files as they are now, and their template."""
    origin = _read_origin(folder)
    hashes = {name: _hash(folder / name) for name in origin.modules}
    trust_template(origin.template, origin.template_hash, home=home)
    origin = attrs.evolve(origin, modules=hashes)
    _replace(folder / MARKER, origin.encoded())
    return origin


def _doubt(file: str, home: Home, bounds: Bounds | None) -> tuple[str, str] | None:
    """Why `file` may not run, and what to do about it."""
    if not os.path.isfile(file):
        return None
    real = Path(os.path.realpath(file))
    for folder in _marked_folders(real):
        if not bounds or folder.is_relative_to(bounds.folder):
            if doubt := _doubt_of(folder, real, home):
                return doubt
        elif bounds.is_to_run and _doubt_of(folder, real, home):
            return "its code is not trusted", "ask a human to run `pipo check` on the pipeline"
    return None


def _doubt_of(folder: Path, file: Path, home: Home) -> tuple[str, str] | None:
    try:
        origin = _read_origin(folder)
        name = _listed_name(origin, file.relative_to(folder).as_posix())
        if name is None:
            return None
        hint = f"read it, then run `pipo trust {shlex.quote(str(folder))}`"
        if origin.template_hash not in _read_store(home).templates:
            return f"{name} came from the untrusted template '{origin.template}'", hint
        if origin.modules[name] != _hash(file):
            return f"{name} has changed since it was trusted", hint
    except PipoError as error:
        return error.message, error.hint
    return None


def _listed_name(origin: Origin, name: str) -> str | None:
    if name in origin.modules:
        return name
    # Some file systems open a file under any casing of its name.
    return next((listed for listed in origin.modules if listed.lower() == name.lower()), None)


def _marked_folders(path: Path) -> Iterator[Path]:
    return (folder for folder in (path, *path.parents) if os.path.lexists(folder / MARKER))


def _hash(file: Path) -> str:
    if not os.path.isfile(file):
        hint = f"put it back, or remove its line from {MARKER}"
        raise PipoError("not_found", f"{file} is gone", hint=hint)
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    except OSError as error:
        message = f"cannot read {file}: {error.strerror}"
        raise PipoError("io", message, hint="check its permissions") from None


def _read_origin(folder: Path) -> Origin:
    hint = "restore it, or read the code beside it and then delete it"
    return _read(folder / MARKER, Origin, hint=hint)


def _read_store(home: Home) -> _Store:
    if not os.path.lexists(store_of(home)):
        return _Store(version=1, templates={})
    return _read(store_of(home), _Store, hint="restore it, or delete it and trust again")


def _read(file: Path, shape: type[_State], *, hint: str) -> _State:
    try:
        # Reading a named pipe would hang.
        content = file.read_bytes() if file.is_file() else b""
        return msgspec.convert(read_json(content), shape)
    except OSError as error:
        raise PipoError("config", f"cannot read {file}: {error.strerror}", hint=hint) from None
    except (PipoError, msgspec.ValidationError) as error:
        raise PipoError("config", f"{file} is damaged: {error}", hint=hint) from None


def _encoded(state: Origin | _Store) -> bytes:
    return f"{write_json_indented(attrs.asdict(state))}\n".encode()


def _replace(file: Path, content: bytes) -> None:
    only_it = frozenset({str(file)})
    folder = Folder(base=str(file.parent), files=only_it, roots=(), protected=(), writable=True)
    folder.replace(str(file), content)
