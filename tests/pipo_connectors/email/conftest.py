import socket
import ssl
import subprocess
from contextlib import ExitStack
from email import message_from_bytes
from email.policy import default

import pytest
from aiosmtpd.controller import Controller


class Postbox:
    def __init__(self):
        self.envelopes = []
        self.refusals = {}  # by recipient, or "DATA"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if "DATA" not in self.refusals:
            self.envelopes.append(envelope)
        return self.refusals.get("DATA", "250 OK")

    @property
    def mails(self):
        return [message_from_bytes(each.content, policy=default) for each in self.envelopes]


@pytest.fixture
def serve_mail():
    """Starts a real SMTP server with aiosmtpd's options, and gives its `Postbox`."""

    def serve(**options):
        box = Postbox()
        with socket.create_server(("127.0.0.1", 0)) as free:
            box.port = free.getsockname()[1]
        server = Controller(box, "127.0.0.1", box.port, server_hostname="test", **options)
        server.start()
        servers.callback(server.stop)
        return box

    with ExitStack() as servers:
        yield serve


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """A server's context, and the environment that trusts it."""
    folder = tmp_path_factory.mktemp("tls")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out certificate"
    command = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=60)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    return context, {"SSL_CERT_FILE": str(folder / "certificate")}
