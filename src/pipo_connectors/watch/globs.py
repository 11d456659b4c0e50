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
    if split := split_glob(path):
        top, pattern = split
    elif folder.is_folder(path):
        top, pattern = path, "**"
    else:
        top, name = posixpath.split(folder.absolute(path))
        pattern = glob.escape(name)
    try:
        choices, _ = glob.translate(pattern, flags=_FLAGS)
    except Exception as error:  # noqa: BLE001  # the library's own error is not public
        raise PipoError(
            "invalid_pipeline", f"{path} is too complex: {error}", hint="use fewer {a,b} choices"
        ) from None
    depth = math.inf if "**" in pattern else pattern.count("/")
    return Tree(folder, top, matches=re.compile("|".join(choices)).match, depth=depth)
