"""Which policies `pipo check` lets through."""

import pytest

from pipo_connectors.catalog import CATALOG
from pipo_lang.checking import check
from tests.support.workspace import to_file

KEEPING = {"dead_letter", "pause", "block", "halt", "agent"}
THENS = [*sorted(KEEPING), "drop", "continue"]
NODES = {
    "tap": {"tap": "log"},
    "transform": {"transform": "map", "with": {"data": 1}},
    "filter": {"filter": "data"},
    "agent": {"agent": "codex", "with": {"prompt": "a", "schema": "s.json"}},
}


def placed(place, policy):
    match place:
        case "errors":
            return {"errors": policy}
        case "output":
            return {"output": to_file() | {"on_error": policy}}
        case "delivered":
            return {"delivered": {"on_fail": policy}}
        case "route":
            nodes = {"n": {"route": {"all": "else"}, "on_error": policy}}
            return {"nodes": nodes, "output": to_file() | {"from": "n.all"}}
    return {"nodes": {"n": NODES[place] | {"on_error": policy}}}


def errors_in(workspace, **keys):
    source = workspace.define(**keys).file.read_text()
    found = check(source, CATALOG, {"s.json": b"{}"}.get).diagnostics
    return [each.code for each in found if each.severity == "error"]


@pytest.mark.parametrize("in_a_rule", [False, True])
@pytest.mark.parametrize(
    ("place", "allowed"),
    [
        *((place, KEEPING) for place in ("errors", "output", "delivered")),
        *((place, KEEPING | {"drop"}) for place in ("transform", "filter", "route", "agent")),
        ("tap", set(THENS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_place_allows_its_own_actions(workspace, place, allowed, in_a_rule):
    def codes(then):
        policy = {"rules": [{"when": "data", "then": then}]} if in_a_rule else {"then": then}
        return errors_in(workspace, agent={"control": True}, **placed(place, policy))

    expected = {then: [] if then in allowed else ["P033"] for then in THENS}
    assert {then: codes(then) for then in THENS} == expected


@pytest.mark.parametrize("in_a_rule", [False, True])
@pytest.mark.parametrize(
    "field",
    [
        {"retry": -1},
        {"retry": 1.5},
        {"retry": True},
        {"delay": "-1s"},
        {"delay": 5},
        {"max_delay": "NaNs"},
        {"multiplier": 0.99},
        {"backoff": "linear"},
        {"jitter": "full"},
    ],
    ids=str,
)
def test_a_wait_that_makes_no_sense_is_refused(workspace, field, in_a_rule):
    policy = {"retry": 1, "backoff": "exponential"} | field
    assert errors_in(workspace, errors={"rules": [policy]} if in_a_rule else policy) == ["P002"]


@pytest.mark.parametrize("number", [".nan", ".inf"])
def test_a_multiplier_must_be_finite(workspace, number):
    source = workspace.define(errors={"rules": [{"retry": 1, "multiplier": "?"}]}).file.read_text()
    found = check(source.replace('"?"', number), CATALOG, {}.get).diagnostics
    assert [each.severity for each in found] == ["error"]


def test_on_invalid_takes_no_retry(workspace):
    assert errors_in(workspace, output=to_file() | {"on_invalid": {"retry": 1}}) == ["P002"]
