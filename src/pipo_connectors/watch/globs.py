"""Which files a watched path means."""

import math
import posixpath
import re

from wcmatch import glob

from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.tree import Tree
from pipo_connectors.watch.manifest import split_glob
from pipo_lang.errors import PipoError

__all__ = ["tree_of"]

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


def tree_of(path: str, folder: Folder) -> Tree:
    """Blocks. A plain path means one file, unless it is a folder at this moment."""
    top, pattern = _split(path, folder)
    try:
        choices, _ = glob.translate(pattern, flags=_FLAGS)
    except Exception as error:  # noqa: BLE001  # the library's own error is not public
        raise PipoError(
            "invalid_pipeline", f"{path} is too complex: {error}", hint="use fewer {a,b} choices"
        ) from None
    depth = math.inf if "**" in pattern else pattern.count("/")
    choices = [*choices, re.escape(pattern) + r"\Z"]  # a file that is named `report [1].csv`
    return Tree(folder, top, matches=re.compile("|".join(choices)).match, depth=depth)


def _split(path: str, folder: Folder, above: str = "") -> tuple[str, str]:
    """The folder to watch and the glob below it. `above` is taken as it is written."""
    if split := split_glob(path):
        top, pattern = posixpath.join(above, split[0]), split[1]
        first, _, rest = pattern.partition("/")
        # A folder named `*` is a slip in a shell, and must not hide all that the glob means.
        if "*" not in first and folder.is_folder(literal := posixpath.join(top, first)):
            return _split(rest.lstrip("/"), folder, literal)
        return top, pattern
    path = posixpath.join(above, path)
    if folder.is_folder(path):
        return path, "**"
    top, name = posixpath.split(folder.absolute(path))
    return top, glob.escape(name)
