"""The contract suites, which Pipo's own connectors pass too. They need pytest and pytest-trio."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.input_contract", f"{__name__}.output_contract")

from pipo_sdk.testing.input_contract import InputContract, ServerInputContract  # noqa: E402
from pipo_sdk.testing.input_trials import Source  # noqa: E402
from pipo_sdk.testing.output_contract import (  # noqa: E402
    Destination,
    OutputContract,
    ServerOutputContract,
)
from pipo_sdk.testing.workspace import Workspace, until  # noqa: E402

__all__ = [
    "Destination",
    "InputContract",
    "OutputContract",
    "ServerInputContract",
    "ServerOutputContract",
    "Source",
    "Workspace",
    "until",
]
