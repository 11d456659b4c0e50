import pytest

from pipo_sdk.testing import ServerInputContract, Source


class TestKafkaInput(ServerInputContract):
    @pytest.fixture
    def source(self, kafka):
        topic = kafka.topic()
        return Source(
            input=kafka.input(topic),
            add=lambda numbers: kafka.produce(topic, [str(number) for number in numbers]),
            number_of=int,
            seconds=60,
            restart=kafka.restart,
        )
