"""An answer fits an agent's context, says what it left out, and leads to the rest."""

import json

import pytest

from tests.support.engine import Site
from tests.support.mcp import serving
from tests.support.process import wait_for
from tests.support.workspace import to_file

MOST = 32_000
POLICY = {"control": True, "actions": ["push"], "edit": ["description"]}
COPY = {"transform": "map", "with": {"data": {"copy": "${data}"}}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("bounds"))


@pytest.fixture(scope="module")
def agent(site):
    with serving(site, {"a": {"scope": "edit"}}) as callers:
        keys = {"input": {"via": "push"}, "output": to_file(), "agent": POLICY}
        for name in ("big", "many"):
            site.ask("start_file", file=site.write(name, nodes={"copy": COPY}, **keys))
        hiding = keys | {"agent": POLICY | {"redact": ["email"]}}
        site.ask("start_file", file=site.write("private", **hiding))
        yield callers["a"]


def size_of(answer):
    return len(json.dumps(answer, ensure_ascii=False, separators=(",", ":")).encode())


def whole(agent, tool, part, **args):
    text, offset = "", 0
    while offset is not None:
        answer = agent(tool, part=part, offset=offset, **args)
        assert size_of(answer) <= MOST
        text, offset = text + answer["part"]["text"], answer["part"]["next_offset"]
    return text


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    "data",
    [
        pytest.param({"text": "x" * 1_000_000}, id="a megabyte"),
        pytest.param({"text": 'é"\n😀' * 20_000}, id="wide characters"),
        pytest.param({f"key/{n}": n for n in range(5000)}, id="many keys"),
        pytest.param({"deep": nested(150)}, id="deep"),
    ],
)
def test_a_large_packet_is_cut_visibly_and_can_be_read_to_its_end(agent, data):
    packet = {"pipeline": "big", "packet_id": agent.settled("big", data, "delivered")}
    trace = agent("inspect_packet", **packet)
    assert size_of(trace) <= MOST
    assert (trace["packet"]["state"], len(trace["steps"])) == ("delivered", 4)
    assert "[cut: " in trace["packet"]["data"]
    assert "32,000 bytes" in trace["cut"]["hint"]
    assert "/packet/data" in trace["cut"]["parts"]
    assert json.loads(whole(agent, "inspect_packet", "/packet/data", **packet)) == {"copy": data}


def test_a_part_that_is_not_there_is_refused(agent):
    assert "cut.parts" in agent.refused("get_status", pipeline="big", part="/stats/0/x")["hint"]


def test_pages_that_are_too_long_are_shortened_and_miss_nothing(site, agent):
    pushed = {"name": "many", "op": "push", "args": {"data": {}}}
    ids = [site.ask("ask", **pushed)["result"]["packet_id"] for _ in range(260)]
    wait_for(lambda: agent("get_status", pipeline="many")["stats"]["delivered"] == len(ids))

    seqs, page = [], {"more": True, "last_seq": 0}
    while page["more"]:
        page = agent("get_events", pipeline="many", after_seq=page["last_seq"], limit=1000)
        assert size_of(page) <= MOST
        assert ("cut" in page) == page["more"]
        seqs += [event["seq"] for event in page["events"]]
    assert len(seqs) > 1000
    assert seqs == list(range(1, len(seqs) + 1))
    assert [e["seq"] for e in agent("get_events", pipeline="many", limit=3)["events"]] == seqs[-3:]

    pages = [agent("inspect_packet", pipeline="many", limit=1000)]
    while after := pages[-1]["next"]:
        pages.append(agent("inspect_packet", pipeline="many", limit=1000, after=after))
    assert len(pages) > 1
    assert [each["packet_id"] for page in pages for each in page["packets"]] == ids[::-1]


def test_a_long_diff_is_cut_and_get_proposal_has_all_of_it(site, agent):
    source = json.loads((site.folder / "big.pipo").read_text()) | {"description": "word " * 40_000}
    change = {"pipeline": "big", "base_version": 1, "reason": "say more", "apply": False}
    first = agent("propose_change", source=json.dumps(source), **change)
    assert size_of(first) <= MOST
    assert {"/source", "/diff"} <= set(first["cut"]["parts"])
    assert "get_proposal" in first["cut"]["hint"]
    diff = whole(agent, "get_proposal", "/diff", pipeline="big", id=first["id"])
    assert source["description"] in diff

    second = agent("propose_change", source=json.dumps(source | {"description": "x"}), **change)
    page = agent("get_proposal", pipeline="big", limit=1)
    last = agent("get_proposal", pipeline="big", limit=1, after=page["next"])
    assert [p["id"] for p in page["proposals"] + last["proposals"]] == [second["id"], first["id"]]
    assert last["next"] is None


def test_a_value_is_redacted_before_a_cut_can_split_it(agent):
    email = "zq7.hidden@example.com"
    data = {"email": email, "text": f"{email} " * 3000}
    packet = {"pipeline": "private", "packet_id": agent.settled("private", data, "delivered")}
    assert "cut" in agent("inspect_packet", **packet)
    assert agent("inspect_packet", part="/packet/data/email", **packet)["part"]["text"] == (
        "[redacted]"
    )
    agent("inspect_packet", part="/packet/data/text", offset=3, **packet)
    assert not any("zq7" in text or ".hidden@" in text for text in agent.heard)


def test_big_integers_keep_their_digits_both_ways(site, agent):
    data = {"id": 2**70 + 1, "debt": -(2**53) - 1}
    id = agent.settled("private", data, "delivered")
    assert agent("inspect_packet", pipeline="private", packet_id=id)["packet"]["data"] == data
    assert "1180591620717411303425" in site.text()


def test_an_error_is_bounded_too(agent):
    source = "pipo: 1\nname: wide\n" + "".join(f"key_{n}: 1\n" for n in range(2000))
    code, answer = agent.attempt("check_pipo", source=source)
    assert (code, answer["ok"]) == (None, False)
    assert size_of(answer) <= MOST
    assert size_of(agent.refused("get_status", pipeline="big", **{"x" * 100_000: 1})) < 1000
