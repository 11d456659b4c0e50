"""Rules about one pipeline's ends of a chain. `together` compares them with the other ends."""

from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.links import receivers_of, senders_of
from pipo_lang.checking.subject import Subject
from pipo_lang.diagnostics import KeyPath
from pipo_lang.wording import dotted, quoted

_FEEDS_ITSELF = "a pipeline cannot feed itself"
_USE_LOOP = "name another pipeline; to repeat steps, use `loop`"


def senders_are_others(subject: Subject) -> Iterator[Finding]:
    listings: dict[str, KeyPath] = {}
    for path, sender in senders_of(subject.pipeline):
        if sender == subject.pipeline.name:
            yield Finding("P063", path, _FEEDS_ITSELF, hint=_USE_LOOP)
        elif (first := listings.setdefault(sender, path)) != path:
            message = f"{quoted(sender)} is already listed at {dotted(first)}"
            hint = "list each sender in one input, so that its packets have one way in"
            yield Finding("P063", path, message, hint=hint)


def receivers_are_others(subject: Subject) -> Iterator[Finding]:
    for path, receiver in receivers_of(subject.pipeline):
        if receiver == subject.pipeline.name:
            yield Finding("P063", path, _FEEDS_ITSELF, hint=_USE_LOOP)
