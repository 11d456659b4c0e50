"""Find the `.pipo` files that a command's arguments mean."""

import os
from collections.abc import Iterator, Sequence

from pipo_lang.errors import PipoError
from pipo_lang.wording import listed
from pipo_runner.home import AGENT_MARK

__all__ = ["find_pipeline", "pipo_files"]


def pipo_files(paths: Sequence[str]) -> list[str]:
    """The named files, and every `*.pipo` below the named folders, each once. Default: `.`."""
    by_identity: dict[str, str] = {}
    for path in paths or ["."]:
        if not os.path.lexists(path):
            hint = "name a .pipo file or a folder"
            raise PipoError("not_found", f"{path} does not exist", hint=hint)
        for file in _below(path) if os.path.isdir(path) else [path]:
            by_identity.setdefault(os.path.realpath(file), file)
    return list(by_identity.values())


def find_pipeline(target: str) -> str:
    """A file, a folder's only `.pipo` file, `<target>.pipo`, or `<target>/<target>.pipo`."""
    if os.path.isfile(target):
        return target
    names = _pipo_names(next(os.walk(target, onerror=_refuse))[2]) if os.path.isdir(target) else []
    # An agent must not capture `pipo start orders` by writing orders/ beside orders.pipo.
    if len(names) == 1 and not os.path.lexists(os.path.join(target, AGENT_MARK)):
        return os.path.join(target, names[0])
    namesake = f"{os.path.basename(os.path.abspath(target))}.pipo"
    for candidate in (f"{target}.pipo", os.path.join(target, namesake)):
        if os.path.isfile(candidate):
            return candidate
    if names:
        hint = f"name one of them: {listed(os.path.join(target, name) for name in names)}"
        raise PipoError("bad_request", f"{target} holds {len(names)} pipelines", hint=hint)
    raise PipoError(
        "not_found",
        f"there is no pipeline at {target}",
        hint="name a .pipo file or its folder, or make one with `pipo new <name>`",
    )


def _below(top: str) -> Iterator[str]:
    # A data folder that another user owns is no reason to check nothing.
    def refuse_top(error: OSError) -> None:
        if error.filename == top:
            _refuse(error)

    for folder, folders, files in os.walk(top, onerror=refuse_top):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "node_modules")
        yield from (os.path.join(folder, name) for name in _pipo_names(files))


def _pipo_names(names: Sequence[str]) -> list[str]:
    return sorted(name for name in names if name.endswith(".pipo") and not name.startswith("."))


def _refuse(error: OSError) -> None:
    message = f"cannot read {error.filename}: {error.strerror}"
    raise PipoError("not_found", message, hint="name a folder that you can read")
