import gc
import os

import pytest

from tests.support.kafka import kafka  # noqa: F401
from tests.support.postgres import postgres, postgres_server  # noqa: F401
from tests.support.workspace import Workspace

gc.set_threshold(50_000)  # collecting the tests makes many objects and little garbage

# Only the tests of the engine, through `site`, let a command start one.
os.environ["PIPO_NO_ENGINE"] = "1"
os.environ["PIPO_ENGINE_PORT"] = "0"


def pytest_collection_finish():
    gc.freeze()  # or each full collection would visit all the tests, and all that they import


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def site(tmp_path):
    from tests.support.engine import Site

    site = Site(tmp_path)
    yield site
    site.kill_everything()
