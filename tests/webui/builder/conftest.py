import pytest

from tests.support.workbench import builder_engine


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    with builder_engine(tmp_path_factory) as engine:
        yield engine
