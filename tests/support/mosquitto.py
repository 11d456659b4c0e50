"""A real Mosquitto broker of a test's own, on a free loopback port in a temporary folder."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager

from tests.support.process import require, wait_for

USER, PASSWORD = "pipo", "correct-horse-battery"


class Mosquitto:
    def __init__(self, folder, lines):
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        require(self._program, "mosquitto", "apt-get install mosquitto")
        folder.mkdir()
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.login = {"url": self.url, "username": USER, "password": PASSWORD}
        add_user = ["mosquitto_passwd", "-c", "-b", folder / "passwords", USER, PASSWORD]
        subprocess.run(add_user, check=True, timeout=60, capture_output=True)
        usual = [
            f"user {getpass.getuser()}",  # or root would become one who cannot enter the folder
            f"password_file {folder}/passwords",
            "persistence true",
            f"persistence_location {folder}/",
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
        ]
        (folder / "conf").write_text("".join(f"{line}\n" for line in [*usual, *lines]))
        self.process = None

    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen([self._program, "-c", self.folder / "conf"], stderr=log)

        def is_up():
            assert self.process.poll() is None, self.log()
            return " running" in self.log()

        wait_for(is_up)

    def stop(self):
        """It saves its sessions as it ends."""
        self.process.terminate()
        self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def client(self, name=""):
        """One with a name has a session that lasts."""
        from paho.mqtt.client import CallbackAPIVersion, Client

        client = Client(CallbackAPIVersion.VERSION2, name, clean_session=not name)
        client.username_pw_set(USER, PASSWORD)
        client.heard, connected = [], threading.Event()
        client.on_message = lambda client, _, message: client.heard.append(message)
        client.on_connect = lambda *_: connected.set()
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            assert connected.wait(30)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()

    def publish(self, topic, *payloads, qos=1, retain=False):
        with self.client() as client:
            for sent in [client.publish(topic, each, qos, retain) for each in payloads]:
                sent.wait_for_publish(30)
                assert sent.is_published()

    def listen(self, filter):
        """Gives a function that returns every message since, restarts or not."""
        heard, subscribed = [], threading.Event()
        with self.client("listener") as client:
            client.on_subscribe = lambda *_: subscribed.set()
            client.subscribe([(filter, 1), ("end", 1)])
            assert subscribed.wait(30)

        def read():
            with self.client("listener") as client:
                client.publish("end", mark := os.urandom(8), 1)
                wait_for(lambda: client.heard and client.heard[-1].payload == mark)
            heard.extend(each for each in client.heard if each.topic != "end")
            return heard

        return read


@contextmanager
def running_mosquitto(folder, *lines):
    """The lines are added to its configuration."""
    broker = Mosquitto(folder, lines)
    try:
        broker.start()
        yield broker
    finally:
        if broker.process:
            broker.process.kill()
            broker.process.wait(60)
