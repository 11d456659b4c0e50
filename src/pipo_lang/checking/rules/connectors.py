"""Rules that follow from what a connector declares."""

from collections.abc import Iterator

from pipo_lang.checking.blocks import choices_for
from pipo_lang.checking.findings import Finding
from pipo_lang.checking.markers import marked_settings, marker_over
from pipo_lang.checking.subject import Subject
from pipo_lang.expressions.parser import parse
from pipo_lang.model.fields import AuthorText
from pipo_lang.templates import holds_packet_data
from pipo_lang.wording import dotted, listed, quoted


def own_problems(subject: Subject) -> Iterator[Finding]:
    for block in subject.blocks:
        if block.declaration:
            for problem in block.declaration.problems(block.settings):
                path = (*block.path, *problem.path)
                yield Finding(problem.code, path, problem.message, hint=problem.hint, at=problem.at)


def check_suits_output(subject: Subject) -> Iterator[Finding]:
    check, to = subject.pipeline.delivered.check, subject.pipeline.output.to
    supported = choices_for("check", subject.definition, subject.catalog)
    if check not in supported:
        yield Finding(
            "P031",
            ("delivered", "check"),
            f"the check {quoted(check)} cannot verify a write to {quoted(to)}",
            hint=f"use {listed(supported)}",
        )


def batch_suits_output(subject: Subject) -> Iterator[Finding]:
    output, outputs = subject.pipeline.output, subject.catalog.outputs
    if output.batch and not outputs[output.to].batches:
        batching = listed((name for name, to in outputs.items() if to.batches), "and")
        yield Finding(
            "P032",
            ("output", "batch"),
            f"the output {quoted(output.to)} does not write in batches",
            hint=f"remove 'batch'; it is for {batching or 'other outputs'}",
            at="key",
        )
    elif output.batch and output.to == "http":
        method = output.with_.get("method")
        if "form" in output.with_ or method in ("GET", "DELETE"):
            what = "a form" if "form" in output.with_ else f"a {method} request"
            yield Finding(
                "P032",
                ("output", "batch"),
                f"a batch is sent as a JSON list, which {what} cannot carry",
                hint="remove 'batch', or send a body with POST, PUT or PATCH",
                at="key",
            )


def code_is_the_authors(subject: Subject) -> Iterator[Finding]:
    marked = marked_settings(subject.blocks, AuthorText)
    for site in subject.sites:
        marker = marker_over(site.path, marked)
        if marker and not site.errors and holds_packet_data(site.text, parse):
            message = f"{dotted(site.path)} holds packet data, so a sender could rewrite it"
            yield Finding("P070", site.path, message, hint=marker.hint)
