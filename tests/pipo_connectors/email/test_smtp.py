import socket

import pytest
from aiosmtpd.smtp import AuthResult

from pipo_connectors.capabilities.mail import Letter, MailServer
from pipo_connectors.email.addresses import Address
from pipo_connectors.failures import StepError

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")

LETTER = Letter(key="k", time=0, to=[Address("a@x.test"), Address("b@x.test")], subject="Hi")


def send(port, secure="none", host="127.0.0.1", **more):
    sender = Address("pipo@x.test")
    return MailServer(host=host, port=port, secure=secure, sender=sender, **more).send(LETTER)


def failure(*arguments, **more):
    with pytest.raises(StepError) as raised:
        send(*arguments, **more)
    return raised.value


@pytest.mark.parametrize(
    ("secure", "option"), [("tls", "ssl_context"), ("starttls", "tls_context")]
)
def test_a_certificate_must_be_trusted_and_name_the_host(serve_mail, tls, secure, option):
    context, environ = tls
    box = serve_mail(**{option: context})
    assert "not trusted" in failure(box.port, secure).message
    assert "not trusted" in failure(box.port, secure, "localhost", environ=environ).message
    assert not box.mails
    assert send(box.port, secure, environ=environ) == box.mails[0]["message-id"]


def test_there_is_no_fallback_from_starttls(serve_mail):
    box = serve_mail()
    assert "does not offer STARTTLS" in failure(box.port, "starttls").message
    assert not box.mails


@pytest.mark.parametrize(("excluded", "used"), [([], "PLAIN"), (["PLAIN"], "LOGIN")])
def test_logging_in(serve_mail, tls, excluded, used):
    def judge(server, session, envelope, mechanism, given):
        is_right = (mechanism, given.login, given.password) == (used, b"me", "pä ss".encode())
        return AuthResult(success=is_right, handled=False)

    box = serve_mail(
        tls_context=tls[0], auth_required=True, authenticator=judge, auth_exclude_mechanism=excluded
    )
    connection = {"secure": "starttls", "environ": tls[1]}
    wrong = failure(box.port, login=("me", "wrong"), **connection)
    assert wrong.types == ("connection", "smtp_535")
    assert failure(box.port, **connection).types == ("connection", "smtp_530")
    send(box.port, login=("me", "pä ss"), **connection)
    assert len(box.mails) == 1


@pytest.mark.parametrize(
    ("at", "code", "type"),
    [
        ("b@x.test", 550, "constraint"),
        ("b@x.test", 450, "status"),
        ("b@x.test", 421, "connection"),
        ("DATA", 451, "connection"),
        ("DATA", 552, "too_large"),
        ("DATA", 554, "constraint"),
    ],
)
def test_a_refusal_is_typed_and_nobody_gets_the_mail(serve_mail, at, code, type):
    box = serve_mail()
    box.refusals[at] = f"{code} No thanks"
    error = failure(box.port)
    assert (error.types, error.status, box.mails) == ((type, f"smtp_{code}"), None, [])
    assert f"{code} No thanks" in error.message


def test_a_silent_server_times_out_and_a_closed_port_is_a_connection_error():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        assert failure(own.getsockname()[1]).type == "connection"
        own.listen()
        assert failure(own.getsockname()[1], reply_timeout_s=0.05).type == "timeout"
