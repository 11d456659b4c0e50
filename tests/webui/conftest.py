"""A module shares one browser and one engine, which has no login. Each test gets a fresh tab."""

import shutil

import pytest

from tests.support.api import shared_site
from tests.support.browser import AXE, launched, served, tab
from tests.support.process import require, require_program


@pytest.fixture(scope="module")
def browser():
    require_program("chromium", "apt install chromium")
    require(AXE.exists(), "axe-core", "make webui-tools")
    with launched(shutil.which("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    with shared_site(tmp_path_factory) as site, served(site.configure(auth="open")) as engine:
        yield engine


@pytest.fixture
def ui(browser, engine):
    with tab(browser, engine.url) as ui:
        yield ui
