"""A pipeline's folder as it is saved: its schemas, fixtures and function module."""

import os
from pathlib import Path
from typing import Any

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_lang.assisting.surroundings import Export
from pipo_lang.errors import PipoError
from pipo_lang.model.catalog import Catalog
from pipo_lang.values import JsonError, read_json
from pipo_runner.compiler.disks import Disk
from pipo_runner.compiler.files import MOST_BYTES
from pipo_runner.dry_run.fixtures import read_fixtures
from pipo_runner.functions.modules.reading import read_module

__all__ = ["Folder"]


@attrs.frozen
class Folder:
    path: str
    catalog: Catalog = CATALOG

    def path_of(self, name: str) -> str:
        """Links stay as the editor knows them, unless `..` climbs out of where one leads."""
        path = os.path.join(self.path, name)
        climbs = os.pardir in Path(name).parts and "\0" not in name
        return os.path.realpath(path) if climbs else os.path.normpath(path)

    def json_in(self, file: str) -> Any:
        try:
            return read_json(Disk().read(os.path.join(self.path, file), MOST_BYTES))
        except (OSError, ValueError, JsonError):
            return None

    def sample(self, input_: str) -> Any:
        try:
            fixtures = read_fixtures(Path(self.path, "fixtures"))
        except PipoError:
            return None
        own = [fixture for fixture in fixtures if fixture.input == input_]
        return next((each.data for each in own or fixtures if each.input in (input_, None)), None)

    def exports(self, module: str) -> dict[str, Export]:
        read = read_module(module, folder=os.path.realpath(self.path))
        if read.language == "python":
            from pipo_cli.language_server.python_exports import exports_of
        else:
            from pipo_cli.language_server.javascript_exports import exports_of
        return exports_of(read)
