"""The warning that copies of one packet would be written or looked up under one key."""

from collections import Counter
from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.graph import OUTPUT
from pipo_lang.checking.sites import Site
from pipo_lang.checking.subject import Subject
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.pipeline import Output
from pipo_lang.wording import quoted


def copies_have_own_keys(subject: Subject) -> Iterator[Finding]:
    source = _first_fan_out(subject)
    if source is None:
        return
    sites = {site.path: site for site in subject.sites}
    copies = f"{quoted(source)} sends several copies of a packet to the output"
    hint = 'use "${meta.key}", or add ${meta.branch}'
    parts = list(_explicit_key(subject.pipeline.output))
    if parts and not any(path in sites and _tells_copies_apart(sites[path]) for path in parts):
        message = f"{copies}, and this key may be the same for all"
        yield Finding("P026", parts[0], message, hint=hint)
    for path, site in sites.items():
        in_check = path[:2] == ("delivered", "with")
        if in_check and site.reads("meta", "packet_id") and not _tells_copies_apart(site):
            yield Finding("P026", path, f"{copies}, and they share meta.packet_id", hint=hint)


def _first_fan_out(subject: Subject) -> str | None:
    leading_out = subject.graph.upstream_of(OUTPUT)
    readers = Counter(edge.source for edge in subject.graph.edges if edge.reader in leading_out)
    return next((source for source, count in readers.items() if count > 1), None)


def _explicit_key(output: Output) -> Iterator[KeyPath]:
    if output.to in ("sqlite", "postgres"):
        key = output.with_.get("key", "packet_id")
        for column in key if isinstance(key, list) else [key]:
            if column in output.with_.get("columns", ()):
                yield ("output", "with", "columns", column)
    elif output.to == "http":
        for header in output.with_.get("headers", ()):
            if header.lower() == "idempotency-key":
                yield ("output", "with", "headers", header)


def _tells_copies_apart(site: Site) -> bool:
    return site.reads("meta", "branch") or site.reads("meta", "key")
