from pipo_engine.access.guard import Guard
from pipo_engine.access.key import ensure_key
from pipo_engine.engine import Engine
from pipo_runner.operations.handling import Handler


def handlers_for(engine: Engine) -> dict[str, Handler]:
    ensure_key(engine.home)
    engine.part(Guard).key()
    return {}
