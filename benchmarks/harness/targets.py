"""Judge a figure against its target. What was not measured is never met."""

import operator
from typing import Literal

import attrs

from benchmarks.harness.markdown import figure

__all__ = ["Target", "against_floor", "against_limit", "against_peer"]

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


def against_limit(what: str, ours: float | None, *, under: float, unit: str) -> Target:
    target = Target(what=what, goal=f"< {under:g} {unit}", ours=_amount(ours, unit))
    if ours is None:
        return target
    return attrs.evolve(target, verdict="met" if ours < under else "missed")


def against_floor(what: str, ours: float | None, *, at_least: float, unit: str) -> Target:
    target = Target(what=what, goal=f"≥ {_amount(at_least, unit)}", ours=_amount(ours, unit))
    if ours is None:
        return target
    return attrs.evolve(target, verdict="met" if ours >= at_least else "missed")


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
    met = HOLDS[relation](ours / theirs, factor)
    return attrs.evolve(target, ratio=f"{ours / theirs:.3g}x", verdict="met" if met else "missed")


def _amount(value: float | None, unit: str) -> str:
    return "" if value is None else f"{figure(value)} {unit}"
