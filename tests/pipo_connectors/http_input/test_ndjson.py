import gzip
from functools import partial

import pytest
import trio

from tests.pipo_connectors.http_input.test_bodies import GZIP, send
from tests.support.workspace import http

TEXT = '{"a": "é\u2028"}\n[9007199254740993]\nnull\n'
VALUES = [{"a": "é\u2028"}, [9007199254740993], None]


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (TEXT, {}),
        (TEXT.rstrip("\n"), {}),
        ("\ufeff\r\n" + TEXT.replace("\n", " \r\n\t\r\n"), {}),
        (TEXT.replace("\n", "\r"), {}),
        (TEXT.encode("utf-16"), {}),
        (TEXT.encode("utf-16-be"), {"Content-Type": "application/x-ndjson; charset=utf-16be"}),
        (gzip.compress(TEXT.encode()), GZIP),
    ],
    ids=["plain", "unended", "windows", "cr", "utf-16", "charset", "gzip"],
)
async def test_each_line_is_a_packet_however_it_was_saved(workspace, content, headers):
    answer, packets = await send(workspace, "ndjson", {"content": content, "headers": headers})
    assert (answer.status_code, packets) == (202, VALUES)
    entries = [{"packet_id": unit["id"], "state": "accepted"} for unit in workspace.units()]
    assert answer.json() == {"packets": entries}


async def test_one_fault_refuses_every_line_and_the_next_request_works(workspace):
    faults = {
        b'1\r\n\r\n{"a": \r\n2': (400, "line 3"),
        b"1\n2 3": (400, "line 2"),
        b'1\r"caf\xe9"': (400, "line 2: the JSON is not valid UTF-8"),
        b"1\nNaN": (400, "line 2"),
        b"[" * 100_000: (400, "nested"),
        (b"[" + b"[]," * 400_000 + b"0]\n") * 3: (400, "lists and objects"),
        b"\xef\xbb\xbf \n": (400, "no lines"),
        b"1\n" * 4: (413, "more than 3"),
    }
    async with workspace.define(input=http("ndjson"), buffer={"max": 3}).running() as live:
        for content, (status, cause) in faults.items():
            answer = await live.post(content=content)
            assert (answer.status_code, cause in answer.json()["error"]) == (status, True)
        assert workspace.units() == []
        assert (await live.post(content="{}\n{}\n{}")).status_code == 202


async def test_a_request_waits_for_the_room_that_the_last_one_holds(workspace):
    workspace.define(input=http("ndjson"), buffer={"max": 2})
    async with workspace.running() as live, trio.open_nursery() as nursery:
        with workspace.locked_output():
            assert (await live.post(content="{}\n{}")).status_code == 202
            nursery.start_soon(partial(live.post, content="{}\n{}"))
            await trio.sleep(0.15)  # longer than a lone packet would wait
    assert workspace.states() == ["delivered"] * 4


async def test_each_line_has_its_own_fate(workspace):
    keys = {"filter": "data.id != 0", "dedupe": {"key": "data.id"}, "validate": ["data.id > 0"]}
    async with workspace.define(input=http("ndjson") | keys).running() as live:
        answer = await live.post(content='{"id": 1}\n{"id": 0}\n{"id": 1}\n{"id": -1}')
    first, dropped, repeat, rejected = answer.json()["packets"]
    assert (answer.status_code, rejected["state"]) == (422, "rejected")
    assert (dropped, repeat) == (
        {"packet_id": None, "state": "filtered"},
        first | {"duplicate": True},
    )
    assert workspace.states() == ["delivered", "rejected"]
