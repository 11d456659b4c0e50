import pytest

from tests.support.seaweed import running_seaweed


@pytest.fixture(scope="session")
def seaweed(tmp_path_factory):
    with running_seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def bucket(seaweed):
    return seaweed.new_bucket()
