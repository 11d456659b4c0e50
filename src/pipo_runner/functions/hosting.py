"""Set up the function host for one version of a pipeline."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from pipo_lang.values import Value
from pipo_runner.flow.graph import Graph

if TYPE_CHECKING:
    from pipo_runner.functions.host.client import FunctionHost

__all__ = ["host_for"]


def host_for(
    graph: Graph,
    *,
    environ: Mapping[str, str],
    log: Callable[[str, str], None],
    report: Callable[[list[tuple[int, Value]]], None],
) -> "FunctionHost":
    from pipo_runner.functions.host.client import FunctionHost  # most pipelines have no module

    assert graph.plan.bundle
    # JavaScript sees no folder, and that of a draft need not exist.
    is_python = graph.plan.bundle["language"] == "python"
    return FunctionHost(
        graph.plan.bundle,
        folder=os.path.dirname(graph.plan.file) if is_python else "/",
        environ=environ,
        concurrency=graph.pipeline.concurrency,
        log=log,
        report=report,
    )
