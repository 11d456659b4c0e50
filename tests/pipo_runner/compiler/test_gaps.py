import pytest

from pipo_lang.errors import PipoError


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"input": {"via": "schedule", "with": {"every": "1m"}}}, "via: schedule"),
        ({"nodes": {"a": {"tap": "emit", "with": {"event": "e"}}}}, "tap: emit"),
        ({"output": {"to": "pipeline", "with": {"pipeline": "b"}}}, "to: pipeline"),
        ({"dead_letter": {"to": "pipeline", "with": {"pipeline": "b"}}}, "to: pipeline"),
    ],
)
def test_what_the_runner_cannot_do_refuses_the_start(workspace, keys, named):
    with pytest.raises(PipoError, match=named), workspace.define(**keys).assembled():
        pass
