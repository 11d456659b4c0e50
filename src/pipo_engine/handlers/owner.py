"""Prepare the engine's credentials as it starts, and tell its socket the setup code."""

from pipo_engine.access.guard import Guard
from pipo_engine.access.key import ensure_key
from pipo_engine.access.setup_code import SetupCode
from pipo_engine.engine import Engine
from pipo_engine.operations.owner import OwnerSetup
from pipo_runner.operations.arguments import Nothing
from pipo_runner.operations.handling import Handler, Progress

__all__ = ["handlers_for"]


def handlers_for(engine: Engine) -> dict[str, Handler]:
    """Raises `PipoError` for a damaged file. Read as empty, it would invite a new owner."""
    guard, setup_code = engine.part(Guard), engine.part(SetupCode)
    if not guard.is_open:
        guard.files.read_logins()
    elif site := guard.sites.public_origin:
        engine.log.warn(f"engine.auth is open: whoever can reach {site} controls this engine")
    setup_code.current()
    ensure_key(engine.home)
    guard.key()

    async def owner_setup(_: Nothing, progress: Progress) -> OwnerSetup:
        return {"setup_code": setup_code.current()}

    return {"owner_setup": owner_setup}
