"""The official MCP conformance suite, against the installed `pipod`."""

import json
import re
import tomllib
from functools import partial
from pathlib import Path

import trio

from tests.support.process import require_program

SUITE = Path(__file__).parents[1] / ".mcp-conformance" / "node_modules" / ".bin" / "conformance"
LISTS = tomllib.loads(Path(__file__).with_name("mcp_scenarios.toml").read_text())
TOKEN = "a-token-for-the-conformance-suite"


async def suite(*arguments):
    require_program("node", "apt-get install nodejs npm")
    require_program(str(SUITE), "make mcp-conformance")
    with trio.fail_after(90):
        command = [SUITE, *map(str, arguments)]
        done = await trio.run_process(
            command, capture_stdout=True, capture_stderr=True, check=False
        )
    return (done.stdout + done.stderr).decode()


async def add_token(port, client):
    """Pass one request on with a token. Its Host and Origin reach the engine as they were sent."""

    async def pour(source, sink):
        async for chunk in source:
            await sink.send_all(chunk)
        both.cancel_scope.cancel()

    try:
        async with client, await trio.open_tcp_stream("127.0.0.1", port) as engine:
            head = b""
            while b"\r\n\r\n" not in head:
                if not (chunk := await client.receive_some()):
                    return
                head += chunk
            head = re.sub(rb"(?i)\r\nconnection: [^\r]*", b"", head, count=1)
            added = f"\r\nauthorization: Bearer {TOKEN}\r\nconnection: close\r\n".encode()
            await engine.send_all(head.replace(b"\r\n", added, 1))
            async with trio.open_nursery() as both:
                both.start_soon(pour, client, engine)
                both.start_soon(pour, engine, client)
    except* trio.BrokenResourceError:
        pass


async def test_every_scenario_passes_or_has_a_reason():
    offered = re.findall(r"^ +- (\S+)", await suite("list", "--server"), re.MULTILINE)
    excused = [
        name for each in LISTS["inapplicable"] if each["reason"] for name in each["scenarios"]
    ]
    assert sorted(offered) == sorted(LISTS["passing"] + excused)


async def test_the_scenarios_that_apply_pass(site, tmp_path):
    await suite("--version")
    site.configure(mcp={"tokens": [{"name": "suite", "token": "env:SUITE_TOKEN"}]})
    with site.pipod(SUITE_TOKEN=TOKEN) as pipod:
        async with trio.open_nursery() as nursery:
            serve = partial(trio.serve_tcp, host="127.0.0.1")
            port = int(pipod.url.rpartition(":")[2])
            (proxy,) = await nursery.start(serve, partial(add_token, port), 0)
            url = f"http://127.0.0.1:{proxy.socket.getsockname()[1]}/mcp"
            said = await suite("server", "--url", url, "--suite", "all", "-o", tmp_path / "results")
            nursery.cancel_scope.cancel()
    for name in LISTS["passing"]:
        (report,) = tmp_path.glob(f"results/server-{name}-2*/checks.json")
        checks = json.loads(report.read_text())
        assert {check["status"] for check in checks} == {"SUCCESS"}, (checks, said)
