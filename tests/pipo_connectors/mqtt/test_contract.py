import json

import pytest

from pipo_sdk.testing import Destination, ServerInputContract, ServerOutputContract, Source


class TestInput(ServerInputContract):
    @pytest.fixture
    def source(self, broker):
        # With `dedupe`, a message whose acknowledgement was lost must not show twice.
        return Source(
            input={
                "via": "mqtt",
                "with": broker.login | {"topics": ["numbers"]},
                "dedupe": {"key": "data", "for": "1h"},
            },
            add=lambda numbers: broker.publish("numbers", *numbers),
            number_of=int,
            seconds=30,
            ready=lambda workspace: "subscribed to" in workspace.log(),
            restart=broker.restart,
        )


class TestOutput(ServerOutputContract):
    @pytest.fixture
    def destination(self, broker):
        heard = broker.listen("out")
        return Destination(
            output={"to": "mqtt", "with": broker.login | {"topic": "out"}},
            read=lambda: [json.loads(message.payload) for message in heard()],
            restart=broker.restart,
            may_repeat=True,
        )
