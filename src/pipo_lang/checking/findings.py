"""What a rule yields, a diagnostic with a path and no position yet, and how it gets one."""

from collections import Counter
from collections.abc import Iterable

import attrs

from pipo_lang.diagnostics import CODES, At, Diagnostic, KeyPath, Severity
from pipo_lang.loading import Document, Position

__all__ = ["Finding", "located"]

MAX_FINDINGS = 500  # errors, and as many warnings


@attrs.frozen
class Finding:
    code: str
    path: KeyPath
    message: str
    hint: str = attrs.field(kw_only=True)
    at: At = attrs.field(default="value", kw_only=True)
    located_by: KeyPath | None = attrs.field(default=None, kw_only=True)  # if not by `path`

    def diagnostic(self, position: Position, *, path: KeyPath | None) -> Diagnostic:
        return Diagnostic(
            line=position.line,
            col=position.col,
            severity=CODES[self.code].severity,
            code=self.code,
            message=self.message,
            hint=self.hint,
            path=path,
        )


def located(findings: Iterable[Finding], document: Document) -> list[Diagnostic]:
    """Diagnostics in order of line, column and code, without repeats."""
    diagnostics: dict[Diagnostic, None] = {}
    counts: Counter[Severity] = Counter()
    for finding in findings:
        severity = CODES[finding.code].severity
        counts[severity] += 1
        if counts[severity] <= MAX_FINDINGS:
            position = document.position(finding.located_by or finding.path, finding.at)
            diagnostics[finding.diagnostic(position, path=finding.path)] = None
        if counts["error"] == MAX_FINDINGS:
            break
    return sorted(diagnostics, key=lambda found: (found.line, found.col, found.code))
