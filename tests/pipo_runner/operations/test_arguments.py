import subprocess
import sys

import jsonschema
import msgspec
import pytest

from pipo_lang.errors import PipoError
from pipo_lang.model.json_schema import schema_of
from pipo_runner.operations import arguments
from pipo_runner.operations.handling import perform
from pipo_runner.operations.table import OPERATIONS


async def echo(args, progress):
    return args


HANDLERS = dict.fromkeys(OPERATIONS, echo)


@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("hello", None, arguments.Nothing()),
        ("packets", {"state": None, "limit": None}, arguments.Packets(limit=50)),
        ("push", {"data": None, "source": None}, arguments.Push(data=None, source="control")),
        ("push", {"data": [2**70]}, arguments.Push(data=[2**70])),
        ("packet", {"id": "a"}, arguments.Packet(packet_id="a")),
        ("replay", {"ids": ["b", "a", "b"], "all": False}, arguments.Replay(ids=["b", "a"])),
        (
            "resolve",
            {"packet_id": "a", "action": "drop"},
            arguments.Resolve(ids=["a"], action="drop"),
        ),
        (
            "rerun",
            {"from": "a", "last": 2, "since": "1h"},
            arguments.Rerun(from_="a", last=2, since="1h"),
        ),
    ],
)
async def test_a_handler_gets_one_spelling(op, args, expected):
    assert await perform(HANDLERS, op, args) == expected


@pytest.mark.parametrize("version", [3, "3", "v3"])
async def test_a_version_becomes_a_number(version):
    given = await perform(HANDLERS, "diff", {"from": version, "to": version})
    assert (given.from_, given.to) == (3, 3)


@pytest.mark.parametrize(
    ("op", "args", "said"),
    [
        ("hello", [], "must be an object"),
        ("hello", {"x": 1}, "takes no arguments"),
        ("packets", {"stat": "x"}, "preview, limit and after"),
        ("packets", {"state": "lost"}, "blocked"),
        ("packets", {"limit": 1001}, "from 1 to 1,000"),
        ("packets", {"limit": True}, "'limit' is not valid"),
        ("events", {"after_seq": 2**64}, "'after_seq' is not valid"),
        ("push", {}, "needs data"),
        ("packet", {"id": "a", "packet_id": "b"}, "got both"),
        ("purge", {}, "no packets chosen"),
        ("purge", {"all": "false"}, "true or false"),
        ("purge", {"ids": []}, "1 to 1,000"),
        ("purge", {"ids": ["a"] * 1001}, "1 to 1,000"),
        ("replay", {"ids": ["a"], "all": True}, "more than one way"),
        ("rerun", {"from": "a", "ids": ["a"], "last": 1}, "more than one way"),
        ("rerun", {"from": "a", "since": "soon"}, "such as 30m"),
        ("ack", {"packet_id": "a", "by": "x" * 201}, "200 characters"),
        ("rollback", {"version": "v0"}, "such as 3 or v3"),
        ("rollback", {"version": 1.5}, "such as 3 or v3"),
        ("apply", {"source": "", "file": "a.pipo"}, "absolute"),
    ],
)
async def test_bad_arguments_are_refused_with_a_hint(op, args, said):
    with pytest.raises(PipoError) as refusal:
        await perform(HANDLERS, op, args)
    assert refusal.value.code == "bad_request"
    assert said in f"{refusal.value.message}; {refusal.value.hint}"


async def test_an_unknown_operation_is_told_the_known_ones():
    with pytest.raises(PipoError) as refusal:
        await perform({"hello": echo}, "hullo", {})
    assert (refusal.value.code, refusal.value.hint) == ("unknown_op", "use hello")


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=list(OPERATIONS))
def test_every_operation_can_be_described_as_json_schema(operation):
    takes = schema_of(operation.arguments)
    assert all(field["description"] for field in takes["properties"].values())
    for schema in (takes, msgspec.json.schema(operation.result)):
        jsonschema.Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("control.server", "jsonschema_rs"),
        ("control.client", "trio"),
        ("operations.validation", "jsonschema"),
    ],
)
def test_only_what_is_needed_is_loaded(module, unwanted):
    script = f"import sys, pipo_runner.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).split()
    assert not {unwanted, "lark", "strictyaml"} & set(loaded)
