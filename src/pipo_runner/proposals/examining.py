"""Examine a proposal: every problem that it has, and else its plan and what holds it.

It loads the parsers and reads files, so a runner has a child do it. It runs no user code.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import attrs

from pipo_connectors.catalog import CATALOG
from pipo_lang.checking import check
from pipo_lang.diagnostics import Diagnostic
from pipo_lang.loading import YamlError, load
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.values import UNDEFINED, write_json
from pipo_lang.wording import clipped
from pipo_runner.compiler.files import Compiled, compile_file
from pipo_runner.history.differences import line_counts, unified
from pipo_runner.home import Home
from pipo_runner.live.changes import needs_restart
from pipo_runner.operations.results import Problem
from pipo_runner.plan import Plan
from pipo_runner.proposals.edits import Edit, edits_between
from pipo_runner.proposals.findings import Findings, Question
from pipo_runner.proposals.layout import Layout
from pipo_runner.proposals.permissions import beyond_policy
from pipo_runner.proposals.records import stale
from pipo_runner.proposals.revealing import revelations
from pipo_runner.proposals.widening import changed_files, widenings

__all__ = ["examine"]

_MOST_LISTED = 100
_LARGEST_PLAN = 8 << 20


def examine(question: Question, home: Home) -> Findings:
    base, in_force = (Layout(Plan.from_json(each)) for each in (question.base, question.in_force))
    edits = _edits(base.plan, question.source)
    problems = []
    if question.base_version != question.version_in_force:
        problems.append(stale(question.base_version, question.version_in_force))
    if question.by_agent:
        problems += beyond_policy(in_force.pipeline.agent, edits or ())
    if question.by_agent and (problems or edits is None):
        compiled = _checked_without_files(question.source)
    else:
        compiled = _compiled(question, in_force.plan, home)

    problems += _mistakes(compiled.diagnostics)
    if compiled.checked.pipeline:
        problems += _bound_changes(base.pipeline, compiled.checked.pipeline)
    if question.shown_base != base.plan.source:
        problems += _masks_copied(edits or ())
    new = Layout(compiled.plan) if compiled.plan else None
    if edits == [] and not (new and not question.by_agent and changed_files(base, new)):
        hint = "change a value; comments and layout do not count"
        problems.append(Problem(code="no_change", message="it changes nothing", hint=hint))
    plan = new.plan.to_json() if new else None
    if plan and len(plan) > _LARGEST_PLAN:
        message = "with its functions and schemas, it is larger than 8 MiB"
        problems.append(Problem(code="unsupported", message=message, hint="use `pipo apply`"))

    labels = f"{base.plan.name} v{question.base_version}", f"{base.plan.name} proposed"
    diff = unified(question.shown_base, question.shown_source, *labels)
    findings = Findings(
        changed_paths=[edit.name for edit in (edits or ())[:_MOST_LISTED]],
        diff="".join(diff),
        **line_counts(diff),
        problems=_some_of_each(problems),
        diagnostics=[attrs.asdict(each) for each in compiled.diagnostics[:_MOST_LISTED]],
        plan=None if problems else plan,
    )
    if question.by_agent and new and edits and not problems:
        revealing = list(revelations(base, new, edits))
        findings.may_reveal = bool(revealing)
        findings.held_because = _briefly(chain(widenings(base, new, edits), revealing))
    return findings


def _edits(base: Plan, source: str) -> list[Edit] | None:
    """None if the text is no YAML map."""
    with suppress(YamlError):
        if isinstance(definition := load(source).value, dict):
            return list(edits_between(base.definition, definition))
    return None


def _checked_without_files(source: str) -> Compiled:
    """Every file reads as an empty schema, so that nothing tells which ones exist."""
    checked = check(source, CATALOG, lambda name: b"{}")
    return Compiled(checked, checked.diagnostics, None)


def _compiled(question: Question, in_force: Plan, home: Home) -> Compiled:
    return compile_file(
        in_force.file,
        home=home,
        source=question.source.encode(),
        to_run=True,
        confined_to=os.path.dirname(in_force.file) if question.by_agent else None,
        also=in_force.files,
    )


def _mistakes(diagnostics: Sequence[Diagnostic]) -> Iterator[Problem]:
    if errors := [each for each in diagnostics if each.severity == "error"]:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        yield Problem(
            code="invalid_pipeline",
            message=f"line {errors[0].line}: {errors[0].message}{more}",
            hint="fix each error among the diagnostics, and propose it again",
        )


def _bound_changes(old: Pipeline, new: Pipeline) -> Iterator[Problem]:
    if old.name != new.name:
        message, hint = "it renames the pipeline", f"keep name: {old.name}"
        yield Problem(code="bound_change", message=message, hint=hint, path="name")
    for key in needs_restart(old, new):
        yield Problem(
            code="bound_change",
            message=f"a change to {key} needs a restart, which no proposal causes",
            hint="leave it as it is, or have a human use `pipo apply`",
            path=key,
        )


def _masks_copied(edits: Iterable[Edit]) -> Iterator[Problem]:
    """The author was shown `***` for a secret's value, and would put that in its place."""
    for edit in edits:
        was, is_now = (0 if v is UNDEFINED else write_json(v).count("***") for v in edit[1:])
        if is_now > was:
            yield Problem(
                code="unsupported",
                message=f"{edit.name} holds ***, where the file has a secret's value",
                hint="have a human write ${secrets.<name>} there, in place of the value",
                path=edit.name,
            )


def _some_of_each(problems: list[Problem]) -> list[Problem]:
    codes = dict.fromkeys(each["code"] for each in problems)
    return [
        problem
        for code in codes
        for problem in islice((each for each in problems if each["code"] == code), _MOST_LISTED)
    ]


def _briefly(reasons: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(clipped(reason, 500) for reason in reasons))
    left_out = len(distinct) - _MOST_LISTED
    return distinct[:_MOST_LISTED] + ([f"and {left_out:,} more reasons"] if left_out > 0 else [])
