from pathlib import Path

import pytest

from tests.support.process import pipo


class Packages:
    """A folder of installed packages, which only the commands run through it can see."""

    def __init__(self, workspace):
        self.folder = workspace.folder.parent / "site-packages"
        self.folder.mkdir()
        self.environ = {"PYTHONPATH": str(self.folder), "PIPO_HOME": str(workspace.home)}
        self._cwd = workspace.folder

    def install(self, name, code, entry_points):
        (self.folder / f"{name}.py").write_text(code)
        (record := self.folder / f"{name}-1.0.dist-info").mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text("\n".join(["[pipo.connectors]", *entry_points]))

    def install_acme(self, name="acme"):
        offered = ["input.ticks", "tap.bell", "transform.shout", "output.ledger"]
        entry_points = [f"{each} = {name}:{each.partition('.')[2].upper()}" for each in offered]
        self.install(name, Path(__file__).with_name("acme.py").read_text(), entry_points)

    def uninstall(self, name):
        (self.folder / f"{name}-1.0.dist-info" / "entry_points.txt").unlink()

    def pipo(self, *arguments):
        return pipo(*arguments, cwd=self._cwd, **self.environ)


@pytest.fixture
def packages(workspace):
    return Packages(workspace)
