"""Edit a file of 50 nodes and one of 500, in the builder and in the language server."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median

from benchmarks.editing.builder import open_builder
from benchmarks.editing.drafts import write_draft
from benchmarks.editing.page import time_typing
from benchmarks.editing.server import time_changes
from benchmarks.harness.browser import chromium
from benchmarks.harness.markdown import spread, table
from benchmarks.harness.options import Options
from benchmarks.harness.report import Findings
from benchmarks.harness.rounds import interleaved
from benchmarks.harness.targets import against_limit

__all__ = ["run_editing"]

_USUAL, _LARGE = 50, 500
_VALUE, _TEXT, _SERVER = "The API, a value edit", "The API, a text edit", "`pipo lsp`"
_TYPED = {
    "The builder, a form": {"in_form": True, "stage": "graph"},
    "The builder, a form beside the City": {"in_form": True, "stage": "city"},
    "The builder, the YAML pane": {"in_form": False, "stage": "graph"},
}
_UNTIMED = 2  # edits, during which the parsers load


def run_editing(options: Options) -> Findings:
    counts = {_USUAL: 5 * options.seconds, _LARGE: options.seconds}

    def in_the_api() -> Mapping[str, float]:
        figures = {}
        with _folder(options) as name, open_builder(Path(name)) as builder:
            for nodes, count in counts.items():
                draft, edits = write_draft(Path(name), nodes), count + _UNTIMED
                figures |= _figure(_VALUE, nodes, builder.time_value_edits(draft, range(edits)))
                others = range(edits, 2 * edits)
                figures |= _figure(_TEXT, nodes, builder.time_text_edits(draft, others))
        return figures

    def in_the_page() -> Mapping[str, float]:
        figures, edits = {}, counts[_USUAL] // 2 + _UNTIMED
        with _folder(options) as name, open_builder(Path(name)) as builder, chromium() as browser:
            draft = write_draft(Path(name), _USUAL)
            for nth, (way, how) in enumerate(_TYPED.items()):
                new = range(2 * edits * nth + 1, 2 * edits * nth + 1 + edits)
                figures |= _figure(way, _USUAL, time_typing(browser, builder, draft, new, **how))
        return figures

    def in_the_server() -> Mapping[str, float]:
        figures = {}
        with _folder(options) as name:
            for nodes, count in counts.items():
                times = time_changes(write_draft(Path(name), nodes), range(count + _UNTIMED))
                figures |= _figure(_SERVER, nodes, times)
        return figures

    trials = {
        "The API": in_the_api,
        "The builder": in_the_page,
        "The language server": in_the_server,
    }
    figures, failures = interleaved(trials, rounds=options.rounds)
    rows = ([title, spread(each)] for title, each in figures.items())
    medians = {title: median(each) for title, each in figures.items()}
    return Findings(
        figures=f"## Editing\n\n{table(['Measure', 'Median (range)'], rows)}\n\n"
        "From sending an edit until its diagnostics have come, or in the builder are drawn. "
        "Each edit gives a filter a new "
        "condition, every other one is wrong, and each answer is verified. A value edit includes "
        "writing the value into the text.",
        targets=[
            against_limit(title, medians.get(title), under=100, unit="ms")
            for title in (_title(way, _USUAL) for way in (*_TYPED, _SERVER))
        ],
        skipped=[],
        failures=failures,
    )


def _folder(options: Options) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=options.data, prefix="editing-")


def _title(way: str, nodes: int) -> str:
    return f"{way}, {nodes} nodes, ms"


def _figure(way: str, nodes: int, seconds: Iterable[float]) -> dict[str, float]:
    return {_title(way, nodes): 1000 * median(list(seconds)[_UNTIMED:])}
