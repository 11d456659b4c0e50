"""TLS and a SASL PLAIN login in front of librdkafka's broker, which has neither."""

import socket
import struct
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

_HANDSHAKE, _VERSIONS, _AUTHENTICATE = 17, 18, 36
_AUTHENTICATION_FAILED = 58


def _frame(stream):
    head = stream.read(4)
    if len(head) < 4:
        raise ConnectionResetError
    return stream.read(int.from_bytes(head))


def _text(text):
    return struct.pack(">h", len(text)) + text


def _login_answer(request, login):
    """As the protocol has SaslHandshake v1 and SaslAuthenticate v0. None for other requests."""
    kind, correlation = int.from_bytes(request[:2]), request[4:8]
    if kind == _HANDSHAKE:
        return correlation + struct.pack(">hi", 0, 1) + _text(b"PLAIN")
    if kind != _AUTHENTICATE:
        return None
    if request.endswith("\0{}\0{}".format(*login).encode()):
        return correlation + struct.pack(">hhi", 0, -1, 0)
    refusal = _text(b"Authentication failed: Invalid username or password")
    return correlation + struct.pack(">h", _AUTHENTICATION_FAILED) + refusal + bytes(4)


def _offering_login(versions):
    count = int.from_bytes(versions[6:10]) + 2
    added = struct.pack(">i6h", count, _HANDSHAKE, 0, 1, _AUTHENTICATE, 0, 0)
    return versions[:6] + added + versions[10:]


@contextmanager
def fronting(kafka, *, tls=None, login=None):
    """Gives the brokers to name. From now on, the broker names only those."""
    host, port = kafka.address.split(":")

    class Relay(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                client = tls.wrap_socket(self.request, server_side=True) if tls else self.request
                with client, socket.create_connection((host, port), 60) as broker:
                    self.relay(client, broker)

        def relay(self, client, broker):
            with client.makefile("rb") as requests, broker.makefile("rb") as answers:
                while request := _frame(requests):
                    if not (answer := login and _login_answer(request, login)):
                        broker.sendall(len(request).to_bytes(4) + request)
                        answer = _frame(answers)
                    if login and request.startswith(struct.pack(">hh", _VERSIONS, 0)):
                        answer = _offering_login(answer)
                    client.sendall(len(answer).to_bytes(4) + answer)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        kafka.mock("broker_set_host_port", 1, *server.server_address)
        kafka.mock("set_apiversion", _VERSIONS, 0, 0)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield ["{}:{}".format(*server.server_address)]
        finally:
            server.shutdown()
