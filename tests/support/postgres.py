"""A real PostgreSQL server of a test's own, on a free loopback port in a temporary folder."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.process import require

USER, PASSWORD = "pipo", "correct-horse-battery"


def programs():
    """The folder of `initdb`, which Debian keeps off the PATH."""
    debian = glob.glob("/usr/lib/postgresql/*/bin/initdb")
    newest = max(debian, key=lambda path: float(Path(path).parts[-3]), default=None)
    initdb = newest or shutil.which("initdb")
    require(initdb, "PostgreSQL", "apt-get install postgresql")
    return Path(initdb).resolve().parent


class Database:
    def __init__(self, server, name):
        self.server = server
        self.url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{server.port}/{name}"

    def connect(self, **options):
        import psycopg

        return psycopg.connect(self.url, **{"autocommit": True, "connect_timeout": 30} | options)

    def sql(self, statement, params=None):
        """Gives the rows as tuples, if the statement has any."""
        with self.connect() as connection:
            cursor = connection.execute(statement, params)
            return cursor.fetchall() if cursor.description else None


class Postgres(Database):
    """The server, and its first database."""

    def __init__(self, folder, port, settings):
        self.folder = folder
        self.port = port
        self._settings = settings
        self._numbers = itertools.count()
        super().__init__(self, "postgres")

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.sql(f"create database {name}")
        return Database(self, name)

    @property
    def is_running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log")

    def stop(self, mode="fast"):
        """`immediate` is a crash: the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "--wait", "-D", "data", "-m", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def hand_over(self, name, text):
        """Write a file that only the server's user can read."""
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o600)
        if os.geteuid() == 0:
            shutil.chown(path, "postgres")
        return path

    def create(self):
        self.hand_over("password", PASSWORD)
        access = ["-U", USER, "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "-D", "data", "--no-sync", "--no-locale", "-E", "UTF8", *access)
        with (self.folder / "data/postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in self._settings.items())

    def _run(self, program, *arguments):
        # The server refuses to run as root.
        wrapper = ["runuser", "-u", "postgres", "--"] if os.geteuid() == 0 else []
        ended = subprocess.run(
            [*wrapper, programs() / program, *arguments],
            cwd=self.folder,
            env={"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        log = self.folder / "log"
        assert not ended.returncode, ended.stderr + (log.read_text() if log.exists() else "")


@contextmanager
def running_postgres(*, durable=False, **settings):
    """Only a `durable` server syncs, which a benchmark needs and a restart does not."""
    programs()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    usual = {"listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": ""}
    if not durable:
        usual |= {"fsync": "off", "shared_buffers": "16MB", "autovacuum": "off"}
    # Not pytest's own folder, which no other user can enter.
    with tempfile.TemporaryDirectory(prefix="pipo-postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server = Postgres(Path(folder), port, usual | settings)
        try:
            server.create()
            server.start()
            yield server
        finally:
            if server.is_running:
                server.stop("immediate")


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A database with an empty `public` schema. Its `server` is running."""
    if not postgres_server.is_running:
        postgres_server.start()
    # To make and remove a database for each test would take longer than the tests do.
    postgres_server.sql(
        "select pg_terminate_backend(pid) from pg_stat_activity "
        "where backend_type = 'client backend' and pid <> pg_backend_pid(); "
        "drop schema public cascade; create schema public"
    )
    return Database(postgres_server, "postgres")
