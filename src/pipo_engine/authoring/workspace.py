"""Choose a folder for an agent's pipeline, where it cannot act by merely existing. Blocking."""

import importlib.util
import os
import sys
from collections.abc import Iterable

from pipo_connectors.capabilities.folder import is_within
from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["folder_for", "require_harmless_place"]

# Nobody chose the default workspace: it may be a project in which `config/` or `yaml/` means much.
_IN_THE_DEFAULT = "pipo-agents"


def folder_for(name: str, workspace: str, *, is_chosen: bool) -> str:
    parent = workspace if is_chosen else os.path.join(workspace, _IN_THE_DEFAULT)
    return os.path.join(os.path.realpath(parent), name)


def require_harmless_place(folder: str, files: Iterable[str], home: Home) -> None:
    real, state = os.path.realpath(folder), os.path.realpath(home.path)
    if is_within(real, state) or is_within(state, real):
        message = "the workspace would put it in Pipo's home"
        hint = "ask a human to set engine.workspace to another folder"
        raise PipoError("conflict", message, hint=hint)
    name = os.path.basename(folder)
    # A Python module beside the folder would have `from <name> import x` bundled from it.
    if any(file.endswith(".py") for file in files) and _is_importable(name, folder):
        message = f"a folder of Python files named {name} would shadow the package of that name"
        raise PipoError("conflict", message, hint="choose another name, such as one with a '-'")


def _is_importable(name: str, folder: str) -> bool:
    if name in sys.modules or name in sys.stdlib_module_names:
        return True
    spec = importlib.util.find_spec(name)
    return bool(spec and list(spec.submodule_search_locations or ()) != [folder])
