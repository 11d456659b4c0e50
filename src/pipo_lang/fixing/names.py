"""Remedies for a wrong name of a step, a connector or an action, and for loose wiring."""

from collections.abc import Iterator

from pipo_lang.checking.suggestions import suggested_in
from pipo_lang.editing.references import map_at
from pipo_lang.fixing.case import Case, Remedy
from pipo_lang.wording import quoted

_MOST_CHOICES = 8  # a longer menu is no quicker than typing


def meant(case: Case) -> Iterator[Remedy]:
    if isinstance(case.value, str) and not case.diagnostic.message.startswith("unknown key"):
        yield from _changes(case, suggested_in(case.diagnostic.hint))


def branch(case: Case) -> Iterator[Remedy]:
    origin = str(case.value).partition(".")[0]
    if map_at(case.definition, "nodes", origin, "route"):
        yield from _changes(case, [f"{origin}.{b}" for b in suggested_in(case.diagnostic.hint)])
    else:
        yield from _changes(case, [origin])


def else_last(case: Case) -> Iterator[Remedy]:
    route = case.at(case.path[:-1])
    if isinstance(route, dict) and list(route.values()).count("else") == 1:
        moved = dict(sorted(route.items(), key=lambda item: item[1] == "else"))
        yield case.setting("Move the 'else' branch to the end", moved, case.path[:-1])


def read_by_output(case: Case) -> Iterator[Remedy]:
    match case.path:
        case ("nodes", step, "route", name):
            source = f"{step}.{name}"
        case (_, str(step)) if "route" not in map_at(case.value):
            source = step
        case _:
            return
    read = map_at(case.definition, "output").get("from", [])
    sources = [*(read if isinstance(read, list) else [read]), source]
    if source.count(".") <= 1:
        yield case.setting(f"Send {quoted(source)} to the output", sources, ("output", "from"))


def _changes(case: Case, choices: list[str]) -> Iterator[Remedy]:
    for choice in choices if len(choices) <= _MOST_CHOICES else ():
        if choice not in ("fn.<name>", case.value):
            yield case.setting(f"Change to {quoted(choice)}", choice)
