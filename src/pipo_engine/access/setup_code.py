"""The code that lets whoever can read the engine's log become its owner."""

from pipo_engine.access.guard import Guard
from pipo_engine.access.tokens import new_setup_code
from pipo_engine.engine import Engine

__all__ = ["SetupCode"]


class SetupCode:
    def __init__(self, engine: Engine) -> None:
        self._log = engine.log
        self._guard = engine.part(Guard)
        self._code: str | None = None

    def current(self) -> str | None:
        """None with an owner, or in open mode. A code is logged when it is made."""
        if self._guard.is_open or self._guard.files.owner.read():
            self._code = None
        elif not self._code:
            self._code = new_setup_code()
            self._log.info(
                f"no owner yet: the setup code is {self._code}; "
                "or run `pipo owner reset --username <name>`"
            )
        return self._code
