"""Remedies that supply what a pipeline uses and lacks: a file, a secret, a variable, a cap."""

import re
from collections.abc import Iterator

from pipo_lang.editing.references import map_at, strings_in
from pipo_lang.fixing.case import Case, Remedy
from pipo_lang.fixing.new_files import ANSWER_SCHEMA, PACKET_SCHEMA, function_stub
from pipo_lang.model.fields import FUNCTION_REFERENCE
from pipo_lang.wording import quoted

# In or below the pipeline's folder and not hidden, so that a stranger's file can plant nothing.
_OWN_FILE = re.compile(r"(\./)?(\w[\w. -]*/)*\w[\w. -]*\.(?P<type>json|ts|js|mjs|py)")


def file(case: Case) -> Iterator[Remedy]:
    name = case.value
    own = _OWN_FILE.fullmatch(name) if isinstance(name, str) else None
    if own and case.path == ("fn",) and own["type"] != "json":
        yield Remedy(f"Create {quoted(name)}", creates={name: _module_text(case, name)})
    elif own and case.path[-1:] == ("schema",) and own["type"] == "json":
        text = ANSWER_SCHEMA if case.path[0] == "nodes" else PACKET_SCHEMA
        yield Remedy(f"Create {quoted(name)} with a starter schema", creates={name: text})


def module(case: Case) -> Iterator[Remedy]:
    name = f"./{case.definition.get('name')}.fn.ts"
    if "fn" not in case.definition and _OWN_FILE.fullmatch(name):
        yield Remedy(
            f"Add the module {quoted(name)}",
            {**case.definition, "fn": name},
            creates={name: _module_text(case, name)},
        )


def secret(case: Case) -> Iterator[Remedy]:
    if re.fullmatch(r"\w+", case.name, re.ASCII):
        reference = f"env:{case.name.upper()}"
        title = f"Declare the secret {quoted(case.name)} as {reference}"
        yield case.setting(title, reference, ("secrets", case.name))


def environment(case: Case) -> Iterator[Remedy]:
    declared = case.definition.get("env", [])
    if isinstance(declared, list) and re.fullmatch(r"\w+", case.name, re.ASCII):
        title = f"Declare {quoted(case.name)} in 'env'"
        yield case.setting(title, [*declared, case.name], ("env",))


def budget(case: Case) -> Iterator[Remedy]:
    yield case.setting("Cap spending at $1 a day", 1, ("agent_budget", "per_day"))


def _module_text(case: Case, name: str) -> str:
    """A stub for each function that a node calls. One that an error rule asks is the author's."""
    called = {
        text.removeprefix("fn."): None
        for path, text in strings_in(map_at(case.definition, "nodes"))
        if path[1:] in (("tap",), ("transform",)) and re.fullmatch(FUNCTION_REFERENCE, text)
    }
    return "\n".join(function_stub(function, module=name) for function in called)
