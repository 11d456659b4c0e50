import json

import pytest

from pipo_sdk.testing import Destination, InputContract, OutputContract, Source


class TestOutput(OutputContract):
    @pytest.fixture
    def destination(self, workspace):
        def read():
            files = sorted(workspace.folder.glob("spool/*.json"))
            return [json.loads(file.read_bytes()) for file in files]

        output = {"to": "spool", "with": {"path": "spool"}}
        return Destination(output=output, read=read, replaces=True)


class TestInput(InputContract):
    @pytest.fixture
    def source(self, workspace):
        (folder := workspace.folder / "spool").mkdir()

        def add(numbers):
            for number in numbers:
                (folder / f"{number:06}.json").write_text(json.dumps({"id": number}))

        input = {"via": "spool", "with": {"path": "spool"}}
        return Source(input=input, add=add, number_of=lambda data: data["id"])
