import pytest

from tests.pipo_connectors.fetching.sites import Sites


@pytest.fixture
def web(workspace):
    return Sites(workspace)
