from quart_trio import QuartTrio

from pipo_engine.engine import Engine


def make_app(engine: Engine) -> QuartTrio:
    return QuartTrio(__name__)
