from contextlib import ExitStack

import pytest

from tests.support.mosquitto import running_mosquitto


@pytest.fixture
def start_broker(tmp_path):
    with ExitStack() as stack:
        yield lambda *lines: stack.enter_context(running_mosquitto(tmp_path / "broker", *lines))


@pytest.fixture
def broker(start_broker):
    return start_broker()
