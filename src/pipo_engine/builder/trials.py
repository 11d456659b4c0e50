"""Dry-run a draft that is compiled, and keep an agent's Python out of it until it is approved.

Blocking; no trio.
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

import attrs

from pipo_connectors.capabilities.folder import is_within
from pipo_engine.approvals.records import AUTO_APPROVE, Record
from pipo_engine.approvals.standing import digests_of, standing_of
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.dry_run.fixtures import Fixture
from pipo_runner.dry_run.trying import try_in_child
from pipo_runner.home import Home
from pipo_runner.live.waiting import now_ms
from pipo_runner.plan import Plan

__all__ = ["run_trial"]

_MOST_CALLS = 100  # of an agent whose generated answer is a list, which a stub gives only once


def run_trial(
    prepared: Value, fixtures: Sequence[Fixture], records: Iterable[Record], home: Home
) -> Value:
    plan = Plan.from_json(prepared["plan"])
    is_python = bool(plan.bundle and plan.bundle["language"] != "javascript")
    is_withheld = is_python and not all(_allows(each, plan, home) for each in records)
    stubbed = prepared["stubbed_without_functions" if is_withheld else "stubbed"]
    lacking = [step for step in stubbed if any(step not in each.stubs for each in fixtures)]
    generated = {step: answer for step, answer in prepared["answers"].items() if step in lacking}
    stubs = {
        step: [answer] * _MOST_CALLS if isinstance(answer, list) else answer
        for step, answer in generated.items()
    }
    fixtures = [attrs.evolve(each, stubs={**stubs, **each.stubs}) for each in fixtures]
    try:
        report = try_in_child(plan, fixtures, is_trusted=not is_withheld, traced_at=now_ms())
    except PipoError as error:
        if error.code in ("too_large", "timeout", "unavailable"):
            raise
        # Its module does not load.
        raise PipoError("invalid_pipeline", error.message, hint=error.hint) from None
    return {
        "pipeline": report["pipeline"],
        "fixtures": [{"fixture": each.pop("name"), **each} for each in report["fixtures"]],
        "counts": dict(Counter(each["outcome"] for each in report["fixtures"])),
        "console": report["console"],
        "stubbed": stubbed,
        "generated_stubs": generated,
        "needs_stubs": [step for step in lacking if step not in generated],
        "python_withheld": is_withheld,
    }


def _allows(record: Record, plan: Plan, home: Home) -> bool:
    """Wherever the draft lies, what it takes from the agent's folder must be what a human saw."""
    start, folder = os.path.realpath(os.path.dirname(plan.file)), os.path.realpath(record.folder)
    used = {os.path.realpath(os.path.join(start, name)): sum for name, sum in plan.files.items()}
    code = {path: sum for path, sum in used.items() if not path.endswith(".json")}
    theirs = {path: sum for path, sum in code.items() if is_within(path, folder)}
    if not theirs and not is_within(start, folder):
        return True
    standing = standing_of(record, home)
    if standing.effective != "approved" or record.decided_by == AUTO_APPROVE:
        return False
    approved = digests_of(standing.files)
    return all(approved.get(os.path.relpath(path, folder)) == sum for path, sum in theirs.items())
