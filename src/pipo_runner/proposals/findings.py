"""What the examining child is asked, and what it finds."""

import attrs

from pipo_lang.values import Value
from pipo_runner.operations.results import Problem

__all__ = ["Findings", "Question"]


@attrs.frozen(kw_only=True)
class Question:
    source: str
    by_agent: bool
    base: str  # the plan that the author started from, as JSON
    base_version: int
    in_force: str  # the plan whose policy and folder count
    version_in_force: int
    shown_source: str  # with secrets masked, for the diff
    shown_base: str


@attrs.define(kw_only=True)
class Findings:
    changed_paths: list[str]
    diff: str
    added: int
    removed: int
    problems: list[Problem]
    diagnostics: list[Value]
    plan: str | None = None  # as JSON, if there are no problems
    held_because: list[str] = attrs.Factory(list)
    may_reveal: bool = False  # so that its dry run, too, waits for a human
