import pytest

from tests.support.chains import Store


@pytest.fixture
def store(workspace):
    return Store(workspace)
