"""One step's `Trail`."""

from typing import Literal

from pipo_lang.errors import PipoError
from pipo_runner.flow.describing import shown
from pipo_runner.flow.units import step_name
from pipo_runner.live.granting.context import Granting

__all__ = ["StepTrail"]


class StepTrail:
    def __init__(self, granting: Granting) -> None:
        self._services = granting.services
        self._graph = granting.graph
        self._step = step_name(granting.step)

    def log(self, level: Literal["debug", "info", "warn", "error"], text: str) -> None:
        self._services.log.write([(level, f"{self._step}: {shown(self._graph, text)}")])

    def skipped(self, error: PipoError) -> None:
        self.log("warn", f"{error.message} (hint: {error.hint})")

    def failed(self, error: PipoError) -> None:
        self.log("error", f"{error.message} (hint: {error.hint})")
        if not self._services.commits.is_failing:
            detail = {"node": self._step, "error": shown(self._graph, error.message)}
            self._services.commits.add_event("pipeline.input_failed", detail)

    def hide(self, name: str, secret: str) -> None:
        self._services.masker.learn([(name, secret)], are_passing=True)
