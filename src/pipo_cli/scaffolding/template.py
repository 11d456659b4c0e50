"""Read one template: its description, its variables and its files."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import attrs
import msgspec

from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load
from pipo_runner.trust import MARKER

__all__ = [
    "DESCRIPTION",
    "NEVER_COPIED",
    "Description",
    "File",
    "Source",
    "Template",
    "Variable",
    "hash_of",
]

DESCRIPTION = "template.yaml"
# Git's folder can hold hooks, and a marker of the template's own would vouch for its code.
NEVER_COPIED = frozenset({".git", MARKER})

Source = Literal["project", "home", "built-in", "path", "git"]


class Variable(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_-]*\Z")]
    prompt: str | None = None
    default: str | int | float | bool | None = None
    pattern: str | None = None

    def __post_init__(self) -> None:
        try:
            re.compile(self.pattern or "")
        except re.error as error:
            raise ValueError(f"bad pattern: {error}") from None


class Description(msgspec.Struct, frozen=True):
    description: str = ""
    variables: tuple[Variable, ...] = ()

    def __post_init__(self) -> None:
        taken = {"name"}
        for variable in self.variables:
            if variable.name in taken:
                raise ValueError(f"the variable '{variable.name}' is already defined")
            taken.add(variable.name)


class File(NamedTuple):
    path: str  # relative, with `/`
    content: bytes
    executable: bool = False


@attrs.frozen(kw_only=True)
class Template:
    name: str
    source: Source
    folder: Path
    trusted: bool  # without `pipo trust`

    def description(self) -> Description:
        file = self.folder / DESCRIPTION
        try:
            return msgspec.convert(load(_content(file)).value or {}, Description)
        except YamlError as error:
            message = f"{file}:{error.position.line}:{error.position.col}: {error.message}"
            raise PipoError("bad_template", message, hint=error.hint) from None
        except msgspec.ValidationError as error:
            hint = "give `description`, and `variables` as a list of {name, prompt, default}"
            raise PipoError("bad_template", f"{file}: {error}", hint=hint) from None

    def files(self) -> list[File]:
        """Depth first, with each folder's entries sorted by name."""
        return list(self._below(self.folder))

    def _below(self, folder: Path) -> Iterator[File]:
        for entry in sorted(folder.iterdir()):
            if entry.name.lower() in NEVER_COPIED:
                continue
            if entry.is_dir() and not entry.is_symlink():
                yield from self._below(entry)
            else:
                path = entry.relative_to(self.folder).as_posix()
                yield File(path, _content(entry), bool(entry.stat().st_mode & 0o100))


def hash_of(files: Sequence[File]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(b"%b\0%b\0" % (file.path.encode(errors="surrogateescape"), file.content))
    return digest.hexdigest()


def _content(file: Path) -> bytes:
    # A link could copy any of the user's files into the scaffold.
    if file.is_symlink() or not file.is_file():
        hint = "a template holds only plain files and folders"
        raise PipoError("bad_template", f"{file} is a link or a special file", hint=hint)
    return file.read_bytes()
