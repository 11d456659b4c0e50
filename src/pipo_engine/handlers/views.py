from pipo_engine.engine import Engine
from pipo_runner.operations.handling import Handler


def handlers_for(engine: Engine) -> dict[str, Handler]:
    return {}
