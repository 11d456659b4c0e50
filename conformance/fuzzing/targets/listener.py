"""A runner's listener answers or closes, and acknowledges exactly what it journals.

Each case goes to the runner's port, and then twice to the unix socket that the gateway uses: whole,
and in pieces, since there a sender can tell that a piece was read. Those two must fare alike.
"""

from contextlib import contextmanager

from hypothesis import strategies as st

from conformance.fuzzing.answers import Audit
from conformance.fuzzing.requests import INPUTS, STREAMS
from conformance.fuzzing.sockets import CUTS, over_tcp, over_unix
from pipo_runner.home import Home
from tests.support.process import pipo_run
from tests.support.workspace import Workspace

KEEPS_STATE = True
CASES = st.tuples(STREAMS, CUTS)


@contextmanager
def judging(root):
    workspace = Workspace(root).define(inputs=INPUTS, output={"to": "stdout"})
    with pipo_run(workspace) as runner:
        yield Judge(workspace, runner)


class Judge:
    def __init__(self, workspace, runner):
        self._workspace = workspace
        self._runner = runner
        self._inlet = Home.at(str(workspace.home)).inlet_of("test")
        self._audit = Audit(workspace)

    def __call__(self, case):
        stream, cuts = case
        self._checked(stream, over_tcp(self._runner.port, stream.raw))
        whole = self._checked(stream, over_unix(self._inlet, stream.raw))
        cut = self._checked(stream, over_unix(self._inlet, stream.raw, cuts))
        _require_agreement(whole, cut)
        probe = over_tcp(self._runner.port, b"GET /none HTTP/1.1\r\n\r\n")
        assert probe.startswith(b"HTTP/1.1 404"), "it no longer serves"
        return whole[0].status if whole else "no answer"

    def _checked(self, stream, received):
        assert self._runner.process.poll() is None, self._workspace.log()[-3000:]
        answers = self._audit.checked(stream, received)
        assert all(answer.reason for answer in answers), answers  # only hypercorn gives none
        return answers


def _require_agreement(whole, cut):
    """A refusal that comes before the whole body ends the connection, so one may stop sooner."""
    fewer, more = sorted([whole, cut], key=len)
    for one, other in zip(fewer, more, strict=False):
        # A head that is both too long and malformed is refused for whichever shows first.
        assert one.status == other.status or {one.status, other.status} == {400, 431}, (whole, cut)
    assert len(fewer) == len(more) or fewer[-1].is_last, (whole, cut)
