"""Decide which files the builder may open and write, by where their paths really lead. Blocking."""

import errno
import os
import re
from collections.abc import Iterable

import attrs

from pipo_connectors.capabilities.folder import is_within
from pipo_lang.errors import PipoError
from pipo_lang.wording import clipped, listed, quoted
from pipo_runner.compiler.disks import Disk
from pipo_runner.home import Home

__all__ = ["BoundedDisk", "Bounds", "places_of"]

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LONGEST_NAME = 255
_DEEPEST = 64


def places_of(file: str) -> tuple[str, str]:
    """Where its name really is, and where that leads if it is a link."""
    folder, name = os.path.split(file)
    return os.path.join(os.path.realpath(folder), name), os.path.realpath(file)


@attrs.frozen
class Bounds:
    workspace: str
    home: Home

    def is_state(self, real: str) -> bool:
        """All of the home is, but for a workspace that has a folder of its own there."""
        home = self.home
        if not is_within(real, home.path):
            return False
        workspace = os.path.realpath(self.workspace)
        owned = (home.pipelines, home.cache, home.run, os.path.dirname(home.log_of("any")))
        is_apart = not is_within(home.path, workspace) and is_within(real, workspace)
        return not is_apart or any(is_within(real, each) for each in owned)

    def admits(self, file: str, known: Iterable[str] = ()) -> bool:
        """Whether it is in the workspace or `known`. Raises if it never could be opened."""
        _require_plain(file)
        if not os.path.isabs(file):
            raise _odd(file, "is not an absolute path", f"begin it with {self.workspace}/")
        places = self._require_kind(file, (".pipo",))
        others = {place for each in known for place in places_of(each)}
        return all(place in others or self._holds(place) for place in places)

    def beside(self, file: str, path: str, endings: tuple[str, ...]) -> str:
        """The real path of a file that the pipeline at `file`, which is admitted, names."""
        _require_plain(path)
        if os.path.isabs(path) or any(part.startswith(".") for part in _parts(path)):
            hint = "write it like ./schemas/answer.json"
            raise _odd(path, "is not a relative path without hidden parts", hint)
        folder = os.path.realpath(os.path.dirname(file))
        places = self._require_kind(os.path.join(folder, *_parts(path)), endings)
        if not all(is_within(place, folder) for place in places):
            message = f"{quoted(path)} leads out of the pipeline's folder"
            raise PipoError("forbidden", message, hint="keep the file in that folder, or below")
        return places[1]

    def require_folder_for(self, real: str) -> None:
        folder = os.path.dirname(real)
        if not os.path.isdir(folder) and not self._holds(folder):
            message = f"{folder} does not exist, and folders are made only in the workspace"
            raise PipoError("forbidden", message, hint="create that folder first")

    def _holds(self, real: str) -> bool:
        return is_within(real, os.path.realpath(self.workspace))

    def _require_kind(self, path: str, endings: tuple[str, ...]) -> tuple[str, str]:
        places = places_of(path)
        if any(map(self.is_state, places)):
            message = f"{quoted(path)} is in Pipo's home"
            raise PipoError("forbidden", message, hint="keep pipelines in the workspace")
        hint = f"name a {listed(endings)} file"
        if not path.endswith(endings):
            raise _odd(path, "is another kind of file", hint)
        if not places[1].endswith(endings):
            raise _odd(path, "is a link to another kind of file", hint)
        return places


class BoundedDisk(Disk):
    """What `pipo check` sees, without Pipo's own files: a diagnostic could quote them."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds

    def is_file(self, path: str) -> bool:
        return super().is_file(path) and not self._bounds.is_state(self.real(path))

    def read(self, path: str, most: int) -> bytes:
        if not self.is_file(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return super().read(path, most)


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def _require_plain(path: str) -> None:
    if _UNPRINTABLE.search(path):
        raise PipoError("bad_request", "the path has a control character", hint="rename it")
    if ".." in (parts := _parts(path)):
        raise _odd(path, "has a '..'", "write the path without it")
    if len(parts) > _DEEPEST or any(len(part.encode()) > _LONGEST_NAME for part in parts):
        raise _odd(path, "is too long", "choose a shorter name, in fewer folders")


def _odd(path: str, fault: str, hint: str) -> PipoError:
    return PipoError("bad_request", f"{quoted(clipped(path, 200))} {fault}", hint=hint)
