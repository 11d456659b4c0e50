"""The installed `pipo` command, as a user runs it."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

PIPO = str(Path(sys.executable).with_name("pipo"))


def pipo(*arguments, cwd=None, **env):
    command = [PIPO, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | env, capture_output=True, text=True, timeout=60
    )


def require_program(name, install):
    require(shutil.which(name), name, install)


def require(is_there, name, install):
    if not is_there:
        give_up = pytest.fail if os.environ.get("PIPO_TEST_ALL") else pytest.skip
        give_up(f"{name} is missing: {install}")


def wait_for(condition):
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < 30, "gave up waiting"
        time.sleep(min(0.005 + waited / 10, 0.03))  # asking takes CPU from what is awaited
    return value


class RunnerProcess:
    def __init__(self, process, port):
        self.process = process
        self.port = port

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30))

    def post(self, data, connection=None):
        """Gives the status and the answer."""
        if connection is None:
            with self.connect() as connection:
                return self.post(data, connection)
        connection.request("POST", "/in/test", json.dumps(data).encode())
        response = connection.getresponse()
        return response.status, json.loads(response.read())

    def send(self, number):
        os.killpg(self.process.pid, number)

    def end(self, number=signal.SIGTERM):
        self.send(number)
        return self.process.wait(60)


@contextmanager
def pipo_run(workspace, *arguments, wrapper=(), **env):
    """Gives the runner once it listens, and kills it afterwards if it is still there."""
    command = [*wrapper, PIPO, "run", workspace.file, "--listen", "0", "--home", workspace.home]
    with workspace.log_file.open("wb") as log, workspace.stdout_file.open("ab") as stdout:
        process = subprocess.Popen(
            [*command, *arguments], stdout=stdout, stderr=log, env=os.environ | env, process_group=0
        )

    def port():
        assert process.poll() is None, workspace.log()
        return re.search(r"listening for \w+ http://127.0.0.1:(\d+)/", workspace.log())

    try:
        yield RunnerProcess(process, int(wait_for(port)[1]))
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait(60)
