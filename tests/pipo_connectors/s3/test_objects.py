"""Every pipeline here names a server of the test's own, and none runs with ambient credentials."""

import functools
import json
import socket
import ssl
from contextlib import suppress

import pytest
import trio

from pipo_connectors.catalog import CATALOG
from pipo_connectors.failures import StepError
from pipo_connectors.s3.bucket import Bucket
from pipo_lang.errors import PipoError
from tests.pipo_connectors.test_manifests import findings
from tests.support.process import require_program
from tests.support.seaweed import KEY, READER
from tests.support.web import serving
from tests.support.workspace import http, to_file, until

BATCH = {"batch": {"size": 100, "within": "20ms"}}


def to_s3(bucket, /, **settings):
    return {"to": "s3", "with": bucket.settings | settings}


def ndjson(*packets):
    return "".join(json.dumps(each) + "\n" for each in packets)


async def send_together(workspace, output, *packets, **keys):
    async with workspace.define(input=http("ndjson"), output=output, **keys).running() as live:
        await live.post(content=ndjson(*packets))
        await until(lambda: set(workspace.states()) <= {"delivered", "dead_lettered"})
    return [unit["error"] and unit["error"]["message"] for unit in workspace.units()]


async def test_a_packet_is_an_object_named_by_its_id(workspace, bucket):
    await send_together(workspace, to_s3(bucket, prefix="day=${data.day}"), {"day": "é 1%+?#"})
    (unit,) = workspace.units()
    key = f"day=é 1%+?#/{unit['id']}.json"
    assert bucket.objects() == {key: '{\n  "day": "é 1%+?#"\n}\n'}
    assert unit["result"] == {"bucket": bucket.name, "key": key, "size": 24}
    assert bucket.store.get(key).attributes["Content-Type"] == "application/json"


@pytest.mark.parametrize("format", ["csv", "text", "json"])
async def test_a_batch_is_one_object_for_each_prefix(workspace, bucket, format):
    packets = {"to": "a", "n": 1}, {"to": "b"}, {"to": "a", "more": "=1+1"}
    output = to_s3(bucket, prefix="${data.to}", format=format) | BATCH
    await send_together(workspace, output, *packets)
    a, _ = bucket.objects().values()
    if format == "json":
        assert [each["data"] for each in json.loads(a)] == [packets[0], packets[2]]
    elif format == "csv":
        assert a == "to,n,more\na,1,\na,,'=1+1\n"
    else:
        assert a == '{"to":"a","n":1}\n{"to":"a","more":"=1+1"}\n'


async def test_a_batch_whose_answer_was_lost_is_not_stored_again_when_regrouped(
    workspace, bucket, monkeypatch
):
    async def put_and_lose_the_answer(*arguments):
        await put(*arguments)
        raise StepError("timeout", "lost", hint="none")

    put = Bucket.put
    monkeypatch.setattr(Bucket, "put", put_and_lose_the_answer)
    output = to_s3(bucket, format="text") | BATCH
    assert await send_together(workspace, output, 0, 1, 2, 3) != [None] * 4
    monkeypatch.undo()
    async with workspace.running() as live:
        await live.do("pause")
        await live.post(content=ndjson(4, 5))
        failed = [unit["id"] for unit in workspace.units() if unit["error"]]
        await live.do("replay", ids=failed)
        await live.do("resume")
    assert workspace.states() == ["delivered"] * 6
    assert list(bucket.objects().values()) == ["0\n1\n2\n3\n", "4\n5\n"]


@pytest.mark.parametrize(("mode", "kept"), [("create", 1), ("replace", 2)])
async def test_another_packets_object_is_replaced_only_if_asked(workspace, bucket, mode, kept):
    output = to_s3(bucket, key="one", mode=mode, format="text")
    errors = await send_together(workspace, output, 1, 1, 2)
    refusal = f"{bucket.name} already has a different object 'one'"
    assert errors == [None, None, refusal if mode == "create" else None]
    assert bucket.objects() == {"one": f"{kept}\n"}


async def test_packet_data_stays_below_the_prefix(workspace, bucket):
    names = ["../out", "a/../../out", "/out", "a//b", ".", "a\\b", "a\0", "x" * 1024, "a/"]
    packets = [*({"name": name} for name in names), {}, {"name": "a/%2e%2e/b"}]
    errors = await send_together(
        workspace, to_s3(bucket, prefix="in", key="${data.name}"), *packets
    )
    assert all("the key" in error for error in errors[:-1])
    assert list(bucket.objects()) == ["in/a/%2e%2e/b"]


async def test_each_tap_stores_an_object_of_its_own(workspace, bucket):
    tap = {"tap": "s3", "with": bucket.settings}
    await send_together(workspace, to_file(), 7, nodes={"a": tap, "b": tap})
    id = workspace.units()[0]["id"]
    assert bucket.objects() == {f"{id}:a.json": "7\n", f"{id}:b.json": "7\n"}
    assert json.loads(workspace.text())["data"] == 7


async def test_the_check_can_look_for_another_object(workspace, bucket):
    bucket.store.put("done/1", b"")
    check = {"check": "object_exists", "with": {"key": "done/${data}"}, "within": "10ms"}
    errors = await send_together(workspace, to_s3(bucket), 1, 2, delivered=check)
    assert errors[0] is None
    assert "has no object 'done/2'" in errors[1]


@pytest.mark.parametrize(
    ("wrong", "expected"),
    [
        ({"access_key_id": "NOBODY"}, "does not know the access key"),
        ({"secret_access_key": "not-the-secret"}, "refused the access key's secret"),
        ({"bucket": "missing"}, "bucket missing"),
        (READER, "answered 403 AccessDenied"),
    ],
)
async def test_a_wrong_setting_is_named(workspace, bucket, wrong, expected):
    (error,) = await send_together(workspace, to_s3(bucket, **wrong), 1)
    assert expected in error
    assert (KEY | wrong)["secret_access_key"] not in workspace.log() + str(workspace.units())


@pytest.mark.parametrize(("listens", "expected"), [(True, "in time"), (False, "refused")])
async def test_a_server_that_is_silent_or_away(workspace, listens, expected):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        place = {"endpoint": f"http://127.0.0.1:{own.getsockname()[1]}", "bucket": "any"}
        output = {"to": "s3", "with": place | KEY | {"timeout": "500ms"}}
        (error,) = await send_together(workspace, output, 1)
    assert expected in error


@pytest.mark.parametrize("login", [KEY, {"identity": "anonymous"}])
async def test_the_environment_adds_no_credential_and_no_address(workspace, monkeypatch, login):
    async with serving() as named, serving() as other:
        for name in ("ENDPOINT_URL_S3", "ENDPOINT_URL", "METADATA_ENDPOINT"):
            monkeypatch.setenv(f"AWS_{name}", other.url)
        for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
            monkeypatch.setenv(f"AWS_{name}", "ambient")
        output = {"to": "s3", "with": {"endpoint": named.url, "bucket": "any"} | login}
        await send_together(workspace, output, 1)
    (request,) = named.requests
    assert not other.requests
    assert "ambient" not in str(request.headers)
    assert ("authorization" in request.headers) == (login is KEY)


async def test_a_key_that_turns_out_empty_refuses_the_start(workspace, bucket):
    workspace.define(output=to_s3(bucket, access_key_id="${env.ID}"))
    with pytest.raises(PipoError, match="access_key_id"), workspace.assembled():
        pass


@pytest.mark.parametrize(
    ("settings", "at"),
    [
        ({}, ""),
        ({"access_key_id": "a"}, ""),
        (KEY | {"identity": "ambient"}, ".identity"),
        (KEY | {"bucket": "a/b"}, ".bucket"),
        (KEY | {"bucket": "${data.bucket}"}, ".bucket"),
        (KEY | {"endpoint": "example.invalid"}, ".endpoint"),
        (KEY | {"prefix": "/a"}, ".prefix"),
    ],
)
def test_settings_that_cannot_work_fail_the_check(settings, at):
    if "secret_access_key" in settings:
        settings = settings | {"secret_access_key": "${secrets.key}"}
    found = findings(output={"to": "s3", "with": {"bucket": "any"} | settings})
    assert [where for _, where in found] == [f"output.with{at}"]


def test_only_ambient_credentials_add_to_what_is_reached():
    manifest = CATALOG.outputs["s3"]
    with_key = manifest.grants(manifest.settings(bucket="any", **KEY))
    ambient = manifest.grants(manifest.settings(bucket="any", identity="ambient"))
    assert [grant.target for grant in with_key] == ["s3://any"]
    assert set(ambient) > set(with_key)


async def test_a_certificate_is_verified(workspace, tmp_path):
    require_program("openssl", "apt-get install openssl")
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    await trio.run_process(making.split(), cwd=tmp_path, capture_stderr=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")

    async def greet(stream):
        with suppress(trio.BrokenResourceError):
            await stream.do_handshake()

    async with trio.open_nursery() as nursery:
        serve = functools.partial(trio.serve_ssl_over_tcp, greet, 0, context, host="127.0.0.1")
        (listener,) = await nursery.start(serve)
        port = listener.transport_listener.socket.getsockname()[1]
        place = {"endpoint": f"https://127.0.0.1:{port}", "bucket": "any"}
        (error,) = await send_together(workspace, {"to": "s3", "with": place | KEY}, 1)
        nursery.cancel_scope.cancel()
    assert "is not trusted" in error


@pytest.mark.parametrize("identity", ["ambient", "anonymous"])
def test_an_identity_stands_in_for_a_key(identity):
    assert findings(output={"to": "s3", "with": {"bucket": "any", "identity": identity}}) == []
