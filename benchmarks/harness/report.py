"""What a suite hands back, and the summary made from all of them."""

import sys
from collections.abc import Mapping, Sequence

import attrs

from benchmarks.harness.markdown import table
from benchmarks.harness.targets import Target

__all__ = ["Findings", "render_summary", "show_progress"]


@attrs.frozen(kw_only=True)
class Findings:
    figures: str
    targets: Sequence[Target]
    skipped: Sequence[str]
    failures: Sequence[str]


def show_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def render_summary(by_suite: Mapping[str, Findings], *, machine: str) -> str:
    findings = by_suite.values()
    targets = [
        ["" if nth else suite, *target.cells()]
        for suite, each in by_suite.items()
        for nth, target in enumerate(each.targets)
    ]
    header = ["Suite", "Target", "Goal", "Pipo", "Peer", "Ratio", "Verdict"]
    parts = [
        *(["## Targets", table(header, targets)] if targets else []),
        f"Machine: {machine}",
        *_section("Not measured", [line for each in findings for line in each.skipped]),
        *_section("FAILED", [line for each in findings for line in each.failures]),
    ]
    return "\n\n".join(parts)


def _section(title: str, items: Sequence[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {item}" for item in items)] if items else []
