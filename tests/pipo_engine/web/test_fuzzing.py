"""Schemathesis against a real engine: no fault, and every answer as the document describes it.

PIPO_FUZZ_EXAMPLES=200 makes a long run, which adds the boundary values and sequences of calls.
PIPO_FUZZ_SEED chooses another seed.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
import trio

from tests.support.api import bearer, owned_pipod
from tests.support.process import require_program
from tests.support.web import Reply, serving
from tests.support.workspace import http, until

SCHEMATHESIS = Path(__file__).parents[3] / ".venv-schemathesis" / "bin" / "schemathesis"
EXAMPLES = os.environ.get("PIPO_FUZZ_EXAMPLES")
SEED = os.environ.get("PIPO_FUZZ_SEED", "1")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
# Two would end the engine and one never ends. Nothing else can lock the key out, and no mail
# server is set up.
LEFT_OUT = "^/(api/engine/(stop|restart)|events)$"
CONFIG = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", 502, 503]
"""


def telegram(request):
    return Reply(200, {"ok": True, "result": {"id": 1, "username": "a_bot", "first_name": "A"}})


async def with_history(site, client):
    """Start the pipelines. Gives the ids of delivered, filtered and dead packets."""
    site.define(
        inputs={"web": http(), "clock": {"via": "schedule", "with": {"every": "1h"}}},
        nodes={
            "sort": {"filter": "data.skip != true"},
            "date": {
                "transform": "map",
                "with": {"data": {"at": "${iso(data.at)}"}},
                "on_error": {"retry": 0},
            },
        },
    )
    for file in (str(site.file), site.write("spare")):
        client.post("/api/pipelines", json={"file": file}).raise_for_status()
    packets = [
        client.post("/api/pipelines/test/push", json={"data": data, "input": "web"}).json()[
            "packet_id"
        ]
        for data in ({"at": 0}, {"skip": True}, {"at": "never"}, {"at": "soon"})
    ]
    await until(lambda: set(site.states()) == {"delivered", "filtered", "dead_lettered"})
    return packets


@pytest.mark.timeout(3600 if EXAMPLES else 300)
async def test_generated_requests_find_no_fault(site, tmp_path):
    require_program(str(SCHEMATHESIS), "make schemathesis")
    record, config = tmp_path / "record", tmp_path / "schemathesis.toml"
    config.write_text(CONFIG)
    site.configure(workspace=str(site.folder))
    async with serving(telegram) as server:
        # With this PATH, no real coding agent is asked whether it is ready.
        with owned_pipod(site, PATH=str(site.folder)) as (process, client):
            bot = {"token": "123456:" + "A" * 35, "api": server.url}
            client.post("/api/bots/telegram/test", json=bot).raise_for_status()
            facts = {
                "packets": await with_history(site, client),
                "source": site.file.read_text(),
                "folder": str(site.folder),
                "spare_file": str(site.folder / "spare.pipo"),
                "telegram": server.url,
                "record": str(record),
                "seed": SEED,
            }
            options = {
                "--header": f"Authorization: {bearer(site)['authorization']}",
                "--checks": f"{CHECKS},response_schema_conformance",
                "--exclude-path-regex": LEFT_OUT,
                "--phases": "coverage,fuzzing,stateful" if EXAMPLES else "fuzzing",
                "--max-examples": EXAMPLES or "10",
                "--seed": SEED,
                "--generation-database": "none",
                "--generation-with-security-parameters": "false",
                "--suppress-health-check": "all",
                "--request-timeout": "60",
            }
            command = [SCHEMATHESIS, "run", f"{process.url}/api/openapi.json", "--no-shrink"]
            run = await trio.run_process(
                command + [f"{name}={value}" for name, value in options.items()],
                cwd=tmp_path,
                env={
                    "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzzing_hooks.py")),
                    "FUZZING_FACTS": json.dumps(facts),
                    "PYTHONDONTWRITEBYTECODE": "1",
                    "PYTHONHASHSEED": "0",
                },
                capture_stdout=True,
                stderr=subprocess.STDOUT,
                check=False,
            )
            assert run.returncode == 0, run.stdout.decode() + site.log()
            assert client.get("/api/pipelines/test").json()["restarts"] == 0

    calls = [line.rsplit(" ", 1) for line in record.read_text().splitlines()]
    served = {route for route, status in calls if status.startswith("2")}
    assert len(served) >= 30, "most requests never got past the checks of their arguments"
    assert "Traceback" not in site.log() + site.log_of("test")
