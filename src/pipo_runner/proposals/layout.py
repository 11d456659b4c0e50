"""Questions about one version's plan, asked by the parts of its file, such as `nodes.clean`."""

from collections.abc import Iterator

from pipo_connectors.manifest import Grant
from pipo_lang.expressions.syntax import paths_in
from pipo_lang.model.pipeline import Node, Pipeline
from pipo_lang.model.structure import structure
from pipo_lang.values import Value
from pipo_runner.compiler.grants import trees_in
from pipo_runner.compiler.paths import steps_from
from pipo_runner.plan import Plan
from pipo_runner.proposals.edits import Edit, Path

__all__ = ["Layout", "is_cosmetic", "is_pacing"]

_PACING = frozenset({"retry", "backoff", "delay", "max_delay", "multiplier", "jitter", "then"})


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

    def grants(self, part: Path) -> list[Grant]:
        return self.plan.grants.get(self.step(part) or "", [])

    def from_there(self, step: str) -> list[str]:
        """The step, and all that a packet may reach after it."""
        return steps_from(step, self.pipeline)

    def reads(self, value: Value) -> Iterator[tuple[str, ...]]:
        """Each variable, with its dotted members, that a piece of this version's file reads."""
        for tree in trees_in(value, self.plan.parse):
            yield from paths_in(tree)

    def _steps_under(self, key: str) -> dict[str, Value]:
        return self.plan.definition.get(key) or {}


def is_cosmetic(edit: Edit) -> bool:
    return edit.path == ("description",) or (edit.path[0] == "nodes" and edit.within == ("label",))


def is_pacing(edit: Edit) -> bool:
    """It sets how often and how soon a step is tried, and what follows: never what a step sees."""
    if edit.path[0] == "errors":
        return len(edit.path) == 2 and edit.path[1] in _PACING
    within = edit.within if edit.path[0] == "nodes" else ()
    if within[:1] == ("on_error",):
        return len(within) == 2 and within[1] in _PACING
    return within == ("rate",)
