"""Read a journal without changing it, whether or not a runner is writing to it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipo_runner.history.copying import backup
    from pipo_runner.history.offline import answer_offline
    from pipo_runner.history.view import History

__all__ = ["History", "answer_offline", "backup"]


def __getattr__(name: str) -> object:
    module = {"History": "view", "answer_offline": "offline", "backup": "copying"}.get(name)
    if module is None:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{module}"), name)
