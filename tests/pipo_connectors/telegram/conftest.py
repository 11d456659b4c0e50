import pytest

from tests.pipo_connectors.telegram.bot_api import BotApi


@pytest.fixture
def api():
    return BotApi()
