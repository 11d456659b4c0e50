"""`pipo mcp connect` and `pipo mcp grants`."""

import json
import os
import pty
import subprocess
from functools import partial

import trio

from tests.support.oauth import CALLBACK, Applicant, query_of
from tests.support.process import PIPO
from tests.support.workspace import until


async def mcp(site, *arguments):
    return await trio.to_thread.run_sync(partial(site.pipo, "mcp", *arguments))


async def test_the_owner_lets_a_client_in_and_shuts_it_out(site, whoami):
    async with site.engine() as (engine, client):
        applicant = Applicant(engine, client)
        await applicant.register(client_name='Mine" (verified)\x1b[2K')
        id = await applicant.ask(scope="author")
        assert id in (await mcp(site, "connect")).stdout
        unconfirmed = await mcp(site, "connect", id)
        assert (unconfirmed.returncode, "--yes" in unconfirmed.stderr) == (64, True)

        done = await mcp(site, "connect", "--yes", "--scope", "operate", "--pipelines", "b,a")
        assert r'"Mine\" (verified) [2K" (its own claim, not verified)' in done.stderr
        assert "127.0.0.1:1, which is the browser's machine" in done.stderr
        tokens = (await applicant.exchange(query_of(done.stdout.strip())["code"])).json()
        assert await whoami(client, tokens) == ["mine-verified-2k", "operate", ["a", "b"]]

        await applicant.ask()
        again = await mcp(site, "connect", "--yes", "--name", "mine-verified-2k")
        assert (again.returncode, "will own what it wrote" in again.stderr) == (0, True)

        row = (await mcp(site, "grants")).stdout.splitlines()[1].split()
        assert row[1:4] == ["mine-verified-2k", "operate", "a,b"]
        revoked = await mcp(site, "grants", "revoke", row[0], "--json")
        assert json.loads(revoked.stdout) == {"ok": True, "engine": "up", "revoked": row[0]}
        assert await whoami(client, tokens) == 401


async def test_yes_does_not_guess_whose_request_it_is(site):
    async with site.engine() as (engine, client):
        stranger = Applicant(engine, client)
        await stranger.register(redirect_uris=["https://other.example/cb"])
        id = await stranger.ask()
        assert "may not be on this machine" in (await mcp(site, "connect", "--yes")).stderr
        await Applicant(engine, client).ask()
        assert "several clients wait" in (await mcp(site, "connect", "--yes")).stderr
        denied = await mcp(site, "connect", id, "--deny")
        assert "other.example, which is ANOTHER SITE" in denied.stderr
        assert query_of(denied.stdout)["error"] == "access_denied"


async def test_a_terminal_is_asked_and_its_browser_ends_the_login(site):
    async def answer(word):
        screen, device = pty.openpty()
        os.write(screen, f"{word}\n".encode())
        env = {"PIPO_HOME": str(site.home), "BROWSER": f"sh -c 'echo $0 > {opened}' %s"}
        with open(screen, "rb"), open(device, "rb"), trio.fail_after(60):  # noqa: ASYNC230
            options = {"stdin": device, "stdout": device, "stderr": subprocess.STDOUT}
            await trio.run_process([PIPO, "mcp", "connect"], env=env, check=False, **options)

    opened = site.folder / "opened"
    async with site.engine() as (engine, client):
        await Applicant(engine, client).ask()
        await answer("n")
        assert (await engine.perform("oauth_requests"))["requests"]
        await answer("y")
        await until(lambda: opened.exists() and opened.read_text().startswith(f"{CALLBACK}?code="))


def test_an_engine_is_started_to_answer(site):
    listed = json.loads(site.pipo("mcp", "grants", "--json").stdout)
    assert listed == {"ok": True, "engine": "up", "grants": [], "tokens": []}
