"""A home with a real engine and real runners: in this process, or as the installed `pipod`."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import httpx
import trio

from pipo_engine.presence import find_engine
from pipo_engine.running import EngineSetting, run_engine
from pipo_mcp.mounting import FOR_AGENTS
from pipo_runner.config.loading import load_config
from pipo_runner.control.client import NoAnswer, ask_process
from pipo_runner.control.processes import is_alive
from pipo_runner.control.registry import read_entries, read_entry
from pipo_runner.home import ENGINE, Home
from tests.support.process import pipo, wait_for
from tests.support.workspace import Workspace

PIPOD = str(Path(sys.executable).with_name("pipod"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


class Site(Workspace):
    """A workspace whose home an engine runs. The `site` fixture ends what a test leaves."""

    def __init__(self, root):
        super().__init__(root)
        self.home.mkdir()
        self.at = Home.at(str(self.home))
        self.configure()

    def configure(self, **engine):
        """Write config.yaml. The port is any free one, and restarts come quickly."""
        usual = {"listen": 0, "restart": {"backoff": "50ms"}}
        kept = {key: value for key, value in (usual | engine).items() if value is not None}
        (self.home / "config.yaml").write_text(json.dumps({"engine": kept}))
        return self

    def write(self, name, **definition):
        """Another pipeline beside `test`, as `define` takes it. Gives its file."""
        own, self.file = self.file, self.folder / f"{name}.pipo"
        self.define(name=name, **definition)
        file, self.file = self.file, own
        return str(file)

    def pipo(self, *arguments, **env):
        """The installed command, which starts an engine if it needs one."""
        return pipo(*arguments, cwd=self.folder, PIPO_HOME=str(self.home), PIPO_NO_ENGINE="", **env)

    def ask(self, op, /, **args):
        """An operation of the engine, over its socket."""
        return ask_process(self.at, ENGINE, op, args, is_read=False, patience_s=60)

    def pid_of(self, name="test"):
        entry = read_entry(self.at, name)
        return entry.pid if entry and entry.is_alive else None

    def log_of(self, name="test"):
        return Path(self.at.log_of(name)).read_text()

    @asynccontextmanager
    async def engine(self, **environ):
        """Run it in this process. Runners get this process's variables, whatever is given here."""
        with self.log_file.open("ab") as log:
            setting = EngineSetting(
                home=self.at,
                config=load_config(self.at),
                environ=os.environ | environ,
                workspace=None,
                stderr=log.fileno(),
                extension=FOR_AGENTS,
            )
            async with trio.open_nursery() as nursery:
                engine = await nursery.start(run_engine, setting)
                url = engine.presence.local_url or ""
                async with httpx.AsyncClient(
                    base_url=url, verify=False, trust_env=False, timeout=30
                ) as client:
                    yield engine, client
                engine.end("asked")

    @contextmanager
    def pipod(self, *arguments, **env):
        """Gives the process once it is ready, with its `url`. Kills it afterwards."""
        with self.log_file.open("ab") as log:
            command = [PIPOD, "--home", self.home, *arguments]
            process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | env)

        def is_ready():
            assert process.poll() is None, self.log()
            with suppress(NoAnswer):
                about = self.ask("engine")
                return about["ready"] and about["pid"] == process.pid

        try:
            wait_for(is_ready)
            process.url = find_engine(self.at).local_url
            yield process
        finally:
            process.kill()
            process.wait(60)

    def kill_everything(self):
        """The engine first, or it would start the runners again."""
        for find in (lambda: [find_engine(self.at)], lambda: read_entries(self.at)):
            for each in find():
                if each and each.is_alive and each.pid != os.getpid():
                    kill(each.pid)


def kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not is_alive(pid))
