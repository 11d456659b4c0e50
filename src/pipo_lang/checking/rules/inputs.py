"""Rules about inputs: how many, their names, and what http inputs must share or not."""

from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.links import ports_of
from pipo_lang.checking.subject import Subject
from pipo_lang.model.pipeline import Input
from pipo_lang.wording import dotted, quoted

MAX_INPUTS = 16

_OF_ONE_RECORD = (
    ("data",),
    ("meta", "row"),
    ("meta", "occurrence"),
    ("meta", "offset"),
    ("meta", "record_key"),
)


def few_enough(subject: Subject) -> Iterator[Finding]:
    if len(subject.inputs) > MAX_INPUTS:
        yield Finding(
            "P060",
            ("inputs",),
            f"there are {len(subject.inputs)} inputs, and a pipeline may have {MAX_INPUTS}",
            hint="split it into several pipelines",
            at="key",
        )


def names_are_free(subject: Subject) -> Iterator[Finding]:
    for name in subject.pipeline.inputs or ():
        if name == "output" or name in subject.pipeline.nodes:
            owner = "the output" if name == "output" else "a node"
            yield Finding(
                "P061",
                ("inputs", name),
                f"the input {quoted(name)} has the same name as {owner}",
                hint="rename it, so that `from` can tell them apart",
                at="key",
            )


def only_http_responds(subject: Subject) -> Iterator[Finding]:
    for path, input_ in subject.inputs.items():
        respond = (*path, "on_invalid", "respond")
        if input_.via != "http" and subject.is_written(respond):
            yield Finding(
                "P035",
                respond,
                f"a {quoted(input_.via)} input has no request to answer with a status",
                hint="remove 'respond'; only an http input uses it",
                at="key",
            )


def http_routes_differ(subject: Subject) -> Iterator[Finding]:
    owners: dict[tuple[str, str], str] = {}
    for name, input_ in subject.pipeline.named_inputs.items():
        if input_.via != "http":
            continue
        # Requests are matched without their trailing slashes.
        route = input_.with_.get("method", "POST"), input_.with_.get("path", "/").rstrip("/")
        if (owner := owners.setdefault(route, name)) != name:
            yield Finding(
                "P062",
                ("inputs", name, "with"),
                f"the inputs {quoted(owner)} and {quoted(name)} have the same method and path",
                hint="give each its own with.path or with.method",
                at="key",
            )


def http_ports_agree(subject: Subject) -> Iterator[Finding]:
    ports = list(ports_of(subject.pipeline))
    for path, port in ports[1:]:
        first, first_port = ports[0]
        if port != first_port:
            yield Finding(
                "P062",
                path,
                f"this input listens on {port}, but {dotted(first[:2])} on {first_port}",
                hint="a pipeline has one port; set 'listen' on one input only",
            )


def dedupe_tells_records_apart(subject: Subject) -> Iterator[Finding]:
    wholes = {(*path, "dedupe", "key"): _whole_of(each) for path, each in subject.inputs.items()}
    for site in subject.sites:
        whole = wholes.get(site.path)
        # A row's source holds its number.
        telling = (*_OF_ONE_RECORD, ("meta", "source")) if whole == "file" else _OF_ONE_RECORD
        if whole and site.uses and not any(site.reads(*path) for path in telling):
            yield Finding(
                "P084",
                site.path,
                f"all records of a {whole} have this key, so only the first would get in",
                hint=f"add what tells them apart, as in [<the {whole}'s key>, data.id]",
            )


def _whole_of(input_: Input) -> str | None:
    """What brings many records that share their `meta`."""
    if input_.via == "http" and input_.format in ("csv", "ndjson"):
        return "request"
    return "file" if input_.via == "watch" and input_.with_.get("read") == "rows" else None
