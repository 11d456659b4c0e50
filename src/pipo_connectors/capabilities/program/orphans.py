"""Collect the dead processes that a runner inherits when it is PID 1, as in a container."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pipo_connectors.capabilities.program.sessions import sessions_by_process

__all__ = ["Orphans"]


class Orphans:
    """One for a runner. An exit code can be taken only once, so this leaves alone the programs
    themselves, and the runner's other children, which all share its session."""

    def __init__(self, *, are_inherited: bool) -> None:
        self.are_inherited = are_inherited
        self.programs: set[int] = set()
        self._starting: list[None] = []  # programs whose id is not known yet

    @contextmanager
    def starting(self) -> Iterator[None]:
        self._starting.append(None)
        try:
            yield
        finally:
            self._starting.pop()

    def collect(self) -> None:
        if not self.are_inherited:
            return
        own = os.getsid(0)
        for pid, session in sessions_by_process():
            may_be_a_program = pid == session and (self._starting or pid in self.programs)
            if session != own and not may_be_a_program:
                with suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)
