"""Questions about one version's plan, asked by the parts of its file, such as `nodes.clean`."""

from collections.abc import Iterator

from pipo_lang.expressions.syntax import paths_in
from pipo_lang.model.pipeline import Node, Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.compiler.grants import trees_in
from pipo_runner.compiler.paths import steps_from
from pipo_runner.plan import Plan
from pipo_runner.proposals.edits import Path

__all__ = ["Layout"]


class Layout:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.pipeline = structure(plan.definition, Pipeline)

    def step(self, part: Path) -> str | None:
        """The name of that input or node, if this version has it."""
        if part == ("input",):
            return "input" if self.pipeline.input else None
        return part[1] if len(part) == 2 and part[1] in self._steps_under(part[0]) else None

    def node(self, part: Path) -> Node | None:
        return self.pipeline.nodes.get(part[-1]) if part[0] == "nodes" else None

    def from_there(self, step: str) -> list[str]:
        """The step, and all that a packet may reach after it."""
        return steps_from(step, self.pipeline)

    def reads(self, value: Value) -> Iterator[tuple[str, ...]]:
        """Each variable, with its dotted members, that a piece of this version's file reads."""
        for tree in trees_in(value, self.plan.parse):
            yield from paths_in(tree)

    def _steps_under(self, key: str) -> dict[str, Value]:
        return self.plan.definition.get(key) or {}
