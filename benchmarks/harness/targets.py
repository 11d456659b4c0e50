"""Judge a figure against its target. What was not measured is never met."""

import operator
from typing import Literal

import attrs

from benchmarks.harness.markdown import figure

__all__ = ["UNPROFILED", "Target", "against_floor", "against_limit", "against_peer"]

UNPROFILED = "not profiled yet"

Relation = Literal["<", "≤", "≥"]
HOLDS = {"<": operator.lt, "≤": operator.le, "≥": operator.ge}


@attrs.frozen(kw_only=True)
class Target:
    what: str
    goal: str
    ours: str = ""
    peer: str = ""
    ratio: str = ""
    verdict: Literal["met", "missed", "not measured"] = "not measured"
    shortfall: float = 0  # as a share of the goal
    cause: str = UNPROFILED  # what limits the figure, for when it is missed

    def limited_by(self, cause: str) -> "Target":
        return attrs.evolve(self, cause=cause)

    def cells(self) -> list[str]:
        verdict = self.verdict
        if verdict == "missed":
            verdict = f"missed by {self.shortfall:.1%}: {self.cause}"
        return [self.what, self.goal, self.ours, self.peer, self.ratio, verdict]


def against_limit(what: str, ours: float | None, *, under: float, unit: str) -> Target:
    target = Target(what=what, goal=f"< {under:g} {unit}", ours=_amount(ours, unit))
    return target if ours is None else _judged(target, ours, "<", under)


def against_floor(what: str, ours: float | None, *, at_least: float, unit: str) -> Target:
    target = Target(what=what, goal=f"≥ {_amount(at_least, unit)}", ours=_amount(ours, unit))
    return target if ours is None else _judged(target, ours, "≥", at_least)


def against_peer(
    what: str,
    ours: float | None,
    theirs: float | None,
    *,
    peer: str,
    goal: tuple[Relation, float],
    unit: str,
) -> Target:
    relation, factor = goal
    target = Target(
        what=what,
        goal=f"{relation} {factor:.3g}x {peer}",
        ours=_amount(ours, unit),
        peer=_amount(theirs, unit),
    )
    if ours is None or not theirs:
        return target
    ratio = ours / theirs
    return _judged(attrs.evolve(target, ratio=f"{ratio:.3g}x"), ratio, relation, factor)


def _judged(target: Target, value: float, relation: Relation, goal: float) -> Target:
    if HOLDS[relation](value, goal):
        return attrs.evolve(target, verdict="met")
    return attrs.evolve(target, verdict="missed", shortfall=abs(value / goal - 1))


def _amount(value: float | None, unit: str) -> str:
    return "" if value is None else f"{figure(value)} {unit}"
