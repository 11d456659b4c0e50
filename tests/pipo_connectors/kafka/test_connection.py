"""What refuses a start, and how a cluster that wants TLS or a login is reached."""

import json
import ssl
import subprocess

import pytest

from pipo_connectors.catalog import CATALOG
from pipo_lang.checking import check
from pipo_lang.errors import PipoError
from tests.pipo_connectors.kafka.reading import delivered, to_lines
from tests.support.kafka_front import fronting
from tests.support.process import pipo
from tests.support.workspace import until

LOGIN = {"username": "app", "password": 'p@ss/w"d-of-kafka'}
SETTINGS = {"brokers": ["a.test:9092"], "topics": ["orders"], "group": "g"}


def refusal(workspace, input):
    with pytest.raises(PipoError) as caught, workspace.define(input=input).assembled():
        pass
    return f"{caught.value.message} ({caught.value.hint})"


def context_in(folder, *, host="127.0.0.1"):
    """A server's, which asks for the same certificate back."""
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out cert"
    command = [*make.split(), "-addext", f"subjectAltName=IP:{host}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=60)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    context.load_verify_locations(folder / "cert")
    context.verify_mode = ssl.CERT_REQUIRED
    return context


@pytest.mark.parametrize(
    ("settings", "place"),
    [
        ({"brokers": ["a.test:9092, [::1]:9093", "${env.BROKERS}"], "tls": True}, None),
        ({"brokers": ["a.test"]}, "brokers.0"),
        ({"brokers": ["a.test:1", "kafka://a.test:9092"]}, "brokers.1"),
        ({"brokers": ["a.test:99999"]}, "brokers.0"),
        ({"topics": ["^orders.*"]}, "topics.0"),
        ({"topics": []}, "topics"),
        ({"tls": {"cert": "a.pem"}}, "tls"),
        ({"session_timeout": "10ms"}, "session_timeout"),
    ],
)
def test_settings_are_checked(settings, place):
    input = {"via": "kafka", "with": SETTINGS | settings}
    output = {"from": "input", "to": "stdout"}
    source = json.dumps({"pipo": 1, "name": "test", "input": input, "output": output})
    found = check(source, CATALOG, lambda name: None).diagnostics
    errors = [".".join(map(str, each.path[2:])) for each in found if each.severity == "error"]
    assert errors == ([place] if place else [])


def test_effects_name_the_brokers_and_no_password(workspace):
    workspace.define(input={"via": "kafka", "with": SETTINGS | {"sasl": LOGIN}})
    shown = pipo("effects", workspace.file, PIPO_HOME=str(workspace.home)).stdout
    assert "kafka://a.test:9092" in shown
    assert "p@ss" not in shown


def test_a_missing_topic_refuses_the_start_and_is_not_created(workspace, kafka):
    said = refusal(workspace, kafka.input(kafka.topic(), "odrers"))
    assert f"the topic 'odrers' does not exist at {kafka.address}" in said
    assert "never creates" in said
    assert "odrers" not in kafka.topics()


async def test_tls_with_a_client_certificate_and_a_login(workspace, kafka):
    topic, tls = kafka.topic(), {"ca": "cert", "cert": "cert", "key": "key"}
    kafka.produce(topic, ["1"])
    with fronting(kafka, tls=context_in(workspace.folder), login=LOGIN.values()) as brokers:
        input = kafka.input(topic, brokers=brokers, tls=tls, sasl=LOGIN)
        async with workspace.define(input=input, output=to_lines()).running():
            await until(lambda: delivered(workspace) == [1])


@pytest.mark.parametrize(
    ("host", "settings"),
    [
        ("127.0.0.1", {"tls": True}),
        ("127.0.0.1", {"sasl": LOGIN}),
        ("127.0.0.2", {"tls": {"ca": "cert"}}),
    ],
    ids=["unknown authority", "a login turns it on", "another host's"],
)
def test_tls_verifies(workspace, kafka, host, settings):
    with fronting(kafka, tls=context_in(workspace.folder, host=host)) as brokers:
        said = refusal(workspace, kafka.input(kafka.topic(), brokers=brokers, **settings))
    assert "is not trusted" in said
    assert "tls.ca" in said


def test_a_wrong_password_refuses_the_start_and_is_not_shown(workspace, kafka):
    with fronting(kafka, login=("app", "another")) as brokers:
        input = kafka.input(kafka.topic(), brokers=brokers, tls=False, sasl=LOGIN)
        said = refusal(workspace, input)
    assert "refused the login" in said
    assert "Invalid username or password" in said
    assert "sasl.password" in said
    assert "p@ss" not in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"tls": {"ca": "missing.pem"}}, "tls.ca cannot be used"),
        ({"sasl": LOGIN | {"password": ""}}, "sasl.password is empty"),
    ],
)
def test_what_cannot_work_is_named(workspace, kafka, settings, words):
    assert words in refusal(workspace, kafka.input("orders", **settings))
