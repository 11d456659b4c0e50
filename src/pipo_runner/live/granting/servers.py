"""The `server` of a step whose driver connects to one."""

import os
from collections.abc import Sequence

from pipo_connectors.manifest import Grant
from pipo_lang.errors import PipoError
from pipo_lang.templates import variables_read
from pipo_runner.live.granting.context import Granting

__all__ = ["grant"]


def grant(granting: Granting, grants: Sequence[Grant]) -> dict[str, object]:
    return {"server": _StepServer(granting)}


class _StepServer:
    def __init__(self, granting: Granting) -> None:
        self._granting = granting

    def fixed(self, template: str) -> str:
        graph = self._granting.graph
        if self._granting.step in graph.pipeline.named_inputs:
            return template  # an input's settings come rendered
        if others := variables_read(template, graph.plan.parse) - {"env", "secrets"}:
            raise PipoError(
                "config",
                f"a server's address and credentials are read at start, without {min(others)}",
                hint="route the packets to one step for each server",
            )
        return self._granting.render(template)

    def path(self, template: str) -> str:
        base = os.path.dirname(self._granting.graph.plan.file)
        return os.path.normpath(os.path.join(base, self.fixed(template)))

    def hide(self, name: str, secret: str) -> None:
        self._granting.services.masker.learn([(name, secret)])
