import pytest

from pipo_connectors.capabilities.web import Clients


@pytest.fixture
async def clients():
    clients = Clients(environ={})
    yield clients
    await clients.aclose()
