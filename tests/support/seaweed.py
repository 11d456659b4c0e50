"""A real S3 server of a test's own: SeaweedFS, on free loopback ports in a temporary folder."""

import itertools
import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from tests.support.process import require, wait_for

KEY = {"access_key_id": "PIPOTESTKEY", "secret_access_key": "correct/horse+battery"}
READER = {"access_key_id": "PIPOTESTREADER", "secret_access_key": "may-only-read"}

_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]
_STORE = (
    "server -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -master.telemetry=false -dir=. "
    "-master.volumeSizeLimitMB=64 -volume.max=1000 -volume.preStopSeconds=0 "
    "-volume.minFreeSpace=0 -filer -filer.localSocket=filer.sock"
)
_GATEWAY = "s3 -ip.bind=127.0.0.1 -iam=false -port.iceberg=0 -config=s3.json -localSocket=s3.sock"


class Bucket:
    def __init__(self, server, name):
        from obstore.store import S3Store

        self.server = server
        self.name = name
        self.settings = {"endpoint": server.endpoint, "bucket": name, **KEY}
        self.store = S3Store(
            name,
            config={"endpoint": server.endpoint, "aws_endpoint_url_s3": server.endpoint},
            credential_provider=lambda: KEY | {"token": None, "expires_at": None},
            client_options={"allow_http": True},
        )

    def objects(self):
        """Their text, by key and in that order."""
        keys = sorted(each["path"] for each in self.store.list().collect())
        return {key: bytes(self.store.get(key).bytes()).decode() for key in keys}


class Seaweed:
    def __init__(self, folder):
        installed = Path(__file__).parents[2] / ".seaweedfs/bin"
        self._program = shutil.which("weed", path=f"{installed}:{os.environ['PATH']}")
        require(self._program, "SeaweedFS", "make seaweedfs")
        self.folder = folder
        with ExitStack() as held:
            probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self._ports = dict(zip(_PORTS, (each.getsockname()[1] for each in probes), strict=True))
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        identities = [
            {
                "name": key["access_key_id"],
                "credentials": [dict(zip(("accessKey", "secretKey"), key.values(), strict=True))],
                "actions": actions,
            }
            for key, actions in ((KEY, ["Read", "Write", "List"]), (READER, ["Read", "List"]))
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        self._numbers = itertools.count()
        self._processes = {}

    def new_bucket(self):
        name = f"test-{next(self._numbers)}"
        url = f"http://127.0.0.1:{self._ports['filer.port']}/buckets/{name}/"
        httpx.post(url, trust_env=False, timeout=30).raise_for_status()
        bucket = Bucket(self, name)
        # A first upload makes the bucket's volume, and may get a 500 soon after a start.
        bucket.store.put("first", b"retried by obstore")
        bucket.store.delete("first")
        return bucket

    def start(self):
        ports = [f"-{name}={port}" for name, port in self._ports.items() if "s3" not in name]
        self._run([*_STORE.split(), *ports], "added volume server", "Start Seaweed Filer")
        self._start_gateway()

    def restart(self):
        """Only the S3 gateway: the store behind it holds uploads for 15 s after each start."""
        self._kill("s3")
        self._start_gateway()

    def stop(self):
        for name in list(self._processes):
            self._kill(name)
        # No option moves these, and only an orderly end would remove them.
        for part in ("master", "volume", "filer", "s3"):
            port = self._ports[f"{part}.port.grpc"]
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)

    def _start_gateway(self):
        ports = self._ports
        places = [
            f"-filer=127.0.0.1:{ports['filer.port']}.{ports['filer.port.grpc']}",
            f"-port={ports['s3.port']}",
            f"-port.grpc={ports['s3.port.grpc']}",
        ]
        self._run([*_GATEWAY.split(), *places], "Start Seaweed S3 API Server")

    def _run(self, arguments, *signs_of_life):
        log_file = self.folder / f"{arguments[0]}.log"
        with log_file.open("wb") as log:
            self._processes[arguments[0]] = process = subprocess.Popen(
                [self._program, "-logtostderr", *arguments],
                cwd=self.folder,
                env={"HOME": str(self.folder), "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"},
                stdout=log,
                stderr=log,
            )

        def is_up():
            log = log_file.read_text()
            assert process.poll() is None, log
            return all(each in log for each in signs_of_life)

        wait_for(is_up)

    def _kill(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait(60)


@contextmanager
def running_seaweed(folder):
    server = Seaweed(folder)
    try:
        server.start()
        yield server
    finally:
        server.stop()
