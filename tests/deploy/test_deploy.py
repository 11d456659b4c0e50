"""What can be tried of deploy/ with no container engine and no cluster."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import kubernetes_validate
import psutil
import pytest
import yaml

from pipo_lang.values import duration_ms
from tests.support.process import require_program, wait_for

ROOT = Path(__file__).parents[2]
CONTAINERFILE = (ROOT / "deploy/Containerfile").read_text()
RESOURCES = list(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))
CONFIG_MAP, _, STATEFUL_SET = RESOURCES
POD = STATEFUL_SET["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]
MOUNTS = {each["name"]: each["mountPath"] for each in CONTAINER["volumeMounts"]}


def instruction(name):
    return re.findall(rf"^{name} (.*)", CONTAINERFILE, re.MULTILINE)[-1]


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda each: each["kind"])
def test_the_manifest_fits_the_schema_of_kubernetes(resource):
    kubernetes_validate.validate(resource, "1.33", strict=True)
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(resource | {"metadata": {"nam": "a"}}, "1.33", strict=True)


def test_the_image_and_the_manifest_agree():
    assert instruction("USER") == "{runAsUser}:{runAsGroup}".format(**POD["securityContext"])
    assert instruction("VOLUME") == MOUNTS["home"]
    drain = yaml.safe_load(CONFIG_MAP["data"]["orders.pipo"])["lifetime"]["drain_timeout"]
    assert POD["terminationGracePeriodSeconds"] * 1000 >= duration_ms(drain) + 15_000
    for copied in re.findall(r"^COPY (?!--from)(.*) \S+$", CONTAINERFILE, re.MULTILINE):
        for name in copied.split():
            assert (ROOT / name).exists()
            assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()


class Pod:
    """The container's command, variables and probes, with each mount moved below `root`."""

    def __init__(self, root, **variables):
        self.root, self.log = root, root / "log"
        image = dict(each.split("=") for each in self.moved(instruction("ENV")).split())
        path = os.pathsep.join([os.path.dirname(sys.executable), str(ROOT / "deploy"), os.defpath])
        self.volume = Path(self.moved(MOUNTS["home"]))
        self.volume.mkdir(parents=True)
        assert variables.keys() == {each["name"] for each in CONTAINER["env"]}
        self.environ = image | {"PATH": path, "HOME": str(self.volume)} | variables

    def moved(self, text):
        mounts = "|".join(path for path in MOUNTS.values() if path != "/tmp")
        return re.sub(mounts, lambda found: f"{self.root}{found[0]}", text)

    def project(self, volume, files):
        """As a kubelet does: each file is a link into a hidden folder."""
        folder = Path(self.moved(MOUNTS[volume]))
        (folder / "..2030").mkdir(parents=True)
        (folder / "..data").symlink_to("..2030")
        for name, text in files.items():
            (folder / "..2030" / name).write_text(self.moved(text))
            (folder / "..2030" / name).chmod(0o440)
            (folder / name).symlink_to(f"..data/{name}")

    def passes(self, probe):
        command = CONTAINER[f"{probe}Probe"]["exec"]["command"]
        done = subprocess.run(command, env=self.environ, capture_output=True, timeout=60)
        assert b"Traceback" not in done.stderr
        return done.returncode == 0

    @contextmanager
    def running(self, arguments):
        """Gives the process to wait for, and tini, which is PID 1 where that is allowed."""
        apart = ["unshare", "--pid", "--fork", "--kill-child"]
        if not shutil.which("unshare") or subprocess.run([*apart, "true"]).returncode:
            apart = []
        command = [*apart, *json.loads(instruction("ENTRYPOINT")), *map(self.moved, arguments)]
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                command, env=self.environ, cwd=self.volume, stderr=log, process_group=0
            )
        try:
            wait_for(lambda: process.poll() is not None or self.passes("startup"))
            assert process.poll() is None, self.log.read_text()
            yield process, psutil.Process(process.pid).children()[0] if apart else process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(60)


def test_the_pod_delivers_survives_a_kill_and_drains_on_sigterm(tmp_path, kafka, postgres):
    require_program("tini", "apt-get install tini")
    topic, letters = kafka.topic("orders"), kafka.topic("orders.dlq")
    pipeline = yaml.safe_load(CONFIG_MAP["data"]["orders.pipo"])
    pipeline["input"]["with"] |= {"topics": [topic], "session_timeout": kafka.session_timeout}
    pipeline["dead_letter"]["with"]["topic"] = letters
    pod = Pod(tmp_path, KAFKA_BROKERS=kafka.address)
    pod.project("pipeline", {"orders.pipo": json.dumps(pipeline)})
    pod.project("secrets", {"database": postgres.url})

    def deliver(*versions, then_committed):
        orders = [{"id": 1, "status": f"v{each}", "version": each} for each in versions]
        kafka.produce(topic, map(json.dumps, orders))
        wait_for(lambda: kafka.committed("orders", topic) == [then_committed])

    assert not pod.passes("startup")
    with pod.running(CONTAINER["args"]):
        assert pod.passes("readiness")
        deliver(1, then_committed=1)
    wait_for(lambda: not pod.passes("liveness"))

    with pod.running(json.loads(instruction("CMD"))) as (process, tini):
        deliver(3, 2, then_committed=3)
        assert pod.passes("liveness")
        tini.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert not pod.passes("readiness")
    assert postgres.sql("select status from orders") == [("v3",)]
