import json

import pytest

from tests.pipo_cli.operating.conftest import Operator
from tests.support.engine import Site


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    """One engine for a whole module. Each test names its own pipelines."""
    site = Site(tmp_path_factory.mktemp("site"))
    try:
        done = site.pipo("engine", "start", "--json")
        site.url = f"http://127.0.0.1:{json.loads(done.stdout)['listen']}"
        yield site
    finally:
        site.kill_everything()


@pytest.fixture
def operator_at(monkeypatch, capsys):
    """Types commands in this process, so not for those that start an engine."""

    def make(site):
        monkeypatch.setenv("PIPO_HOME", str(site.home))
        monkeypatch.delenv("PIPO_NO_ENGINE")
        monkeypatch.chdir(site.folder)
        return Operator(monkeypatch, capsys)

    return make
