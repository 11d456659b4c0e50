"""What both contract suites stand on: their workspace, and how they call a test's hooks."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import trio

from pipo_sdk.testing.workspace import Workspace

__all__ = ["Suite", "called", "called_aside", "restart_hook"]


class Suite:
    pytestmark = pytest.mark.trio

    @pytest.fixture
    def workspace(self, tmp_path: Path) -> Workspace:
        return Workspace(tmp_path)


async def called(hook: Callable[..., Any], *arguments: Any) -> Any:
    """A hook may be async or not."""
    answer = hook(*arguments)
    return await answer if inspect.isawaitable(answer) else answer


async def called_aside(hook: Callable[[], Any]) -> None:
    """The runner goes on meanwhile, even if the hook blocks."""
    # In a list, since trio takes a coroutine that a thread returns for a mistake.
    (answer,) = await trio.to_thread.run_sync(lambda: [hook()])
    if inspect.isawaitable(answer):
        await answer


def restart_hook(hook: Callable[[], Any] | None) -> Callable[[], Any]:
    return hook or pytest.skip("no `restart` was given")
