"""Fetch a template from a git repository into a temporary folder.

Nothing is checked out. The files are read from the commit and written here, so no filter or
attribute of the repository's has a say, and neither a link nor a submodule is ever made.
"""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pipo_cli.scaffolding.git import Git
from pipo_cli.scaffolding.git_urls import GitUrl, parse_git_url
from pipo_cli.scaffolding.template import DESCRIPTION, File, Template
from pipo_cli.scaffolding.writing import write_scaffold
from pipo_cli.visible import visible
from pipo_lang.errors import PipoError

__all__ = ["fetched"]

_MOST_FILES = 2_000
_MOST_BYTES = 20 << 20
_NOT_FILES = {b"120000": "a link", b"160000": "a submodule"}


class _Entry(NamedTuple):
    path: str
    blob: bytes
    size: int
    executable: bool


@contextmanager
def fetched(wanted: str, *, seconds: float = 60) -> Iterator[Template]:
    """Its folder is gone once the block is left."""
    url = parse_git_url(wanted)
    with tempfile.TemporaryDirectory(prefix="pipo-template-") as scratch:
        repository, folder = Path(scratch, "repository"), Path(scratch, "template")
        repository.mkdir()
        files = _files(Git(url, repository, seconds=seconds), url)
        try:
            write_scaffold(folder, files)
            yield Template(name=str(url), source="git", folder=folder, trusted=False)
        except (FileExistsError, NotADirectoryError):
            raise _refusal(f"{url} has two entries of one name", "rename one of them") from None
        except PipoError as error:
            message = error.message.replace(f"{folder}{os.sep}", "")
            raise PipoError(error.code, message, hint=error.hint) from None


def _files(git: Git, url: GitUrl) -> list[File]:
    git.run("init", "--quiet", "--bare", "--template=")
    shallow = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
    git.run("fetch", *shallow, "--", url.address, url.ref or "HEAD")
    entries = list(_entries(git.run("ls-tree", "-r", "-l", "-z", "FETCH_HEAD"), url))
    if not any(entry.path == DESCRIPTION for entry in entries):
        hint = f"name the folder that holds a {DESCRIPTION}, as in {url.address}#:some/folder"
        raise PipoError("not_found", f"{url} is not a template", hint=hint)
    if len(entries) > _MOST_FILES or sum(entry.size for entry in entries) > _MOST_BYTES:
        message = f"{url} has more than {_MOST_FILES} files or {_MOST_BYTES >> 20} MiB"
        raise _refusal(message, "keep the template in a folder of its own, and name it after #:")
    asked = b"".join(entry.blob + b"\n" for entry in entries)
    contents, files = io.BytesIO(git.run("cat-file", "--batch", given=asked)), []
    for entry in entries:
        contents.readline()  # its header
        files.append(File(entry.path, contents.read(entry.size + 1)[:-1], entry.executable))
    return files


def _entries(listing: bytes, url: GitUrl) -> Iterator[_Entry]:
    below = f"{url.folder}/" if url.folder else ""
    for line in listing.split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, _, blob, size = facts.split()
        if not (path := os.fsdecode(name)).startswith(below):
            continue
        path = path.removeprefix(below)
        if kind := _NOT_FILES.get(mode):
            hint = "a template holds only plain files and folders"
            raise _refusal(f"{visible(path)} in {url} is {kind}", hint)
        # A commit can be made to hold names that no working folder has.
        if {"", ".", ".."} & set(path.split("/")) or not path.isprintable():
            raise _refusal(f"{url} has a file named {visible(path)}", "give it a plain name")
        yield _Entry(path, blob, int(size), mode == b"100755")


def _refusal(message: str, hint: str) -> PipoError:
    return PipoError("bad_template", message, hint=hint)
