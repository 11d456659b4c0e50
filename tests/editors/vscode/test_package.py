import json
import tomllib

import pytest

from tests.support.extension import ROOT
from tests.support.process import pipo


@pytest.fixture
def manifest(unpacked):
    return json.loads((unpacked / "package.json").read_text())


def paths_in(value):
    if isinstance(value, str):
        return [value] if value.startswith("./") else []
    members = value.values() if isinstance(value, dict) else value
    return [p for each in members for p in paths_in(each)] if isinstance(value, dict | list) else []


def test_it_holds_every_file_that_its_manifest_names(unpacked, manifest):
    named = paths_in(manifest)
    assert manifest["main"] in named
    assert [path for path in named if not (unpacked / path).is_file()] == []


def test_its_schema_is_the_one_that_pipo_prints(unpacked, manifest):
    [attached] = manifest["contributes"]["yamlValidation"]
    assert json.loads((unpacked / attached["url"]).read_text()) == json.loads(pipo("schema").stdout)


def test_an_untrusted_workspace_can_set_nothing(manifest):
    restricted = manifest["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"]
    assert restricted == list(manifest["contributes"]["configuration"]["properties"])


def test_it_carries_the_licences_of_what_it_bundles(unpacked):
    assert "== vscode-languageclient ==" in (unpacked / "ThirdPartyNotices.txt").read_text()


def test_it_has_the_version_of_pipo(manifest):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert manifest["version"].split(".") == version.split(".")[:3]
