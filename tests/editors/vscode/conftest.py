"""Every test here uses one freshly packaged extension."""

import subprocess
import zipfile

import pytest

from tests.support.extension import EXTENSION, require_extension_tools
from tests.support.process import PIPO


@pytest.fixture(scope="session")
def vsix(tmp_path_factory):
    require_extension_tools()
    file = tmp_path_factory.mktemp("vsix") / "pipo.vsix"
    subprocess.run(["node", EXTENSION / "packaging/package.js", PIPO, file], check=True, timeout=90)
    return file


@pytest.fixture(scope="session")
def unpacked(vsix):
    with zipfile.ZipFile(vsix) as archive:
        archive.extractall(vsix.parent)
    return vsix.parent / "extension"
