import json

import pytest

from pipo_sdk.testing import Destination, ServerOutputContract


class TestOutput(ServerOutputContract):
    @pytest.fixture(params=[{}, {"batch": {"size": 50, "within": "5ms"}}], ids=["single", "batch"])
    def destination(self, request, bucket):
        def read():
            lines = "".join(bucket.objects().values()).split("\n")[:-1]
            return [json.loads(line)["data"] for line in lines]

        return Destination(
            output={"to": "s3", "with": bucket.settings | {"format": "jsonl"}, **request.param},
            keys={"delivered": {"check": "object_exists", "within": "60s"}},
            read=read,
            restart=bucket.server.restart,
            overlaps=True,
            replaces=True,
            many=60,
        )
