"""`pipo mcp stdio`, as a client launches it."""

import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from pipo_engine.presence import find_engine
from tests.support.process import PIPO
from tests.support.workspace import until

TOKEN = "a-static-token-for-the-relay"


def launched(site, *arguments, mode="auto", **env):
    env = os.environ | {"PIPO_HOME": str(site.home), "HOME": str(site.folder)} | env
    server = StdioServerParameters(
        command=PIPO, args=["mcp", "stdio", *arguments], env=env, cwd=site.folder
    )
    return Client(server, mode=mode, read_timeout_seconds=60)


async def call(client, tool, **arguments):
    return json.loads((await client.call_tool(tool, arguments)).content[0].text)


def piped(site, lines, *arguments, **env):
    return subprocess.run(
        [PIPO, "mcp", "stdio", "--home", site.home, *arguments],
        input="".join(f"{line}\n" for line in lines),
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=60,
    )


def ping(id):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": "ping"})


async def test_it_starts_an_engine_each_time_one_is_needed_and_only_reads(site):
    async with launched(site) as client:
        assert (await call(client, "list_pipelines"))["pipelines"] == []
        first = find_engine(site.at)
        site.ask("stop_engine")
        await until(lambda: not find_engine(site.at))
        assert (await client.read_resource("pipo://docs/spec.md")).contents[0].text
        assert find_engine(site.at).engine_id != first.engine_id
        site.ask("restart_engine")
        assert (await call(client, "pause", pipeline="test"))["code"] == "forbidden"


async def test_it_acts_as_its_options_or_its_static_token_say(site):
    policy = {"control": True, "actions": ["pause", "resume"]}
    files = [site.write(name, input={"via": "push"}, agent=policy) for name in ("one", "two")]
    token = {"name": "ops", "token": "env:OPS", "scope": "operate", "pipelines": ["two"]}
    with site.configure(mcp={"tokens": [token]}).pipod(OPS=TOKEN):
        for file in files:
            site.ask("start_file", file=file)
        for own, other, arguments in [
            ("one", "two", ["--scope", "operate", "--pipelines", "one", "--name", "local"]),
            ("two", "one", ["--token-env", "MINE"]),
        ]:
            async with launched(site, *arguments, mode="legacy", MINE=TOKEN) as client:
                assert (await call(client, "pause", pipeline=own))["state"] == "paused"
                assert (await call(client, "pause", pipeline=other))["code"] == "not_found"

        done = piped(site, [ping(1)], "--token-env", "MINE", MINE="not-the-token-at-all")
        assert "401" in json.loads(done.stdout)["error"]["message"]


def test_each_request_gets_one_line_whatever_comes_between(site):
    notification = '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    lines = ["nonsense", "[]", "", "x" * (5 << 20), notification, '{"id": 2, "method": 3}', ping(1)]
    done = piped(site, lines)
    assert (done.returncode, done.stderr) == (0, "")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert sorted((each["id"] or 0, "result" in each) for each in answers) == [
        *[(0, False)] * 3,
        (1, True),
        (2, False),
    ]


def test_an_engine_that_cannot_start_is_an_answer_that_says_why(site):
    done = piped(site.configure(idle="soon"), [ping(1)])
    assert "could not start" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.parametrize(
    "arguments", [["--token-env", TOKEN], ["--token-env", "HOME", "--scope", "edit"]]
)
def test_a_token_that_is_missing_or_contradicted_ends_it_at_once(site, arguments):
    done = piped(site, [ping(1)], *arguments)
    assert done.returncode
    assert (done.stdout, find_engine(site.at)) == ("", None)
    assert TOKEN not in done.stderr
