"""Every operation of the engine. Its control socket, REST and OpenAPI read this table."""

from collections.abc import Mapping
from types import MappingProxyType

from pipo_engine.operations import (
    approvals,
    authoring,
    bots,
    builder,
    events,
    fixtures,
    lifecycle,
    owner,
    settings,
    views,
)
from pipo_runner.operations.table import Operation

__all__ = ["OPERATIONS"]

OPERATIONS: Mapping[str, Operation] = MappingProxyType(
    {
        each.name: each
        for area in (
            lifecycle,
            views,
            events,
            settings,
            bots,
            owner,
            approvals,
            authoring,
            fixtures,
            builder,
        )
        for each in area.OPERATIONS
    }
)
