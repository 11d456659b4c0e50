"""Through the engine's gateway, the listener's cases keep the listener's promises."""

from contextlib import contextmanager

from conformance.fuzzing.answers import Audit
from conformance.fuzzing.engines import engine_running
from conformance.fuzzing.requests import INPUTS, STREAMS
from conformance.fuzzing.sockets import over_tcp
from pipo_engine.presence import find_engine
from tests.support.engine import Site

KEEPS_STATE = True
CASES = STREAMS


@contextmanager
def judging(root):
    site = Site(root).define(inputs=INPUTS, output={"to": "stdout"})
    with engine_running(site, user_home=root):
        yield Judge(site)


class Judge:
    def __init__(self, site):
        self._site = site
        self._audit = Audit(site)
        self._port = find_engine(site.at).listen
        self._runner = site.pid_of()

    def __call__(self, stream):
        answers = self._audit.checked(stream, over_tcp(self._port, stream.raw))
        probe = over_tcp(self._port, b"GET /in/test/none HTTP/1.1\r\n\r\n")
        assert probe.startswith(b"HTTP/1.1 404"), "it no longer serves"
        assert self._site.pid_of() == self._runner, self._site.log_of()[-3000:]
        assert "Traceback" not in self._site.log(), self._site.log()[-3000:]
        return answers[0].status if answers else "no answer"
