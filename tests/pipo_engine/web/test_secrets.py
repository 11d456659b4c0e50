"""Walk every route of an engine that holds every kind of secret, and find none of them."""

import base64
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import quote

import trio

from pipo_engine.access.key import read_key
from tests.support.api import NO_KEYRING, filled, owned, served_routes
from tests.support.keyrings import use_keyring
from tests.support.oauth import Applicant, query_of
from tests.support.web import Reply, serving
from tests.support.workspace import until

TOKEN = "pipeline/secret+7f3a9c"
PIN = "q7Z_x9"  # too short to be stored as a reference, so each reader has to mask it
SCRAPER = "metrics-token-6a0c93e1"
AGENT = "static-mcp-token-c47e02b9"
MAIL = "mail-password-51d0e2"
BOT = "123456:AAE9c1d7b2f4a6e8c0d2f4a6b8AAE9c1d7b2"
PASSWORD, NEW_PASSWORD = "owner password 88c1", "newer password 4b7e"


def spellings(secret):
    return {secret, quote(secret, safe=""), base64.b64encode(secret.encode()).decode().rstrip("=")}


def echo(request):
    """As a careless service would, it repeats the credentials that it refuses."""
    said = f"refused: {request.target} {request.headers} {request.body.decode()}"
    return Reply(400, {"ok": False, "description": said})


@asynccontextmanager
async def careless_mail_server():
    """Gives its port, and the lines that it has heard."""
    heard = []

    async def converse(stream):
        with suppress(trio.BrokenResourceError):
            await stream.send_all(b"220 ready\r\n")
            async for line in stream:
                heard.append(line)
                greets = line.upper().startswith(b"EHLO")
                refusal = b"535 %b is wrong in %b" % (MAIL.encode(), line)
                await stream.send_all(b"250-hello\r\n250 AUTH PLAIN\r\n" if greets else refusal)

    async with trio.open_nursery() as nursery:
        listeners = await nursery.start(partial(trio.serve_tcp, converse, 0, host="127.0.0.1"))
        yield listeners[0].socket.getsockname()[1], heard
        nursery.cancel_scope.cancel()


def define(site, url):
    call = {"url": url + "/${secrets.token}", "headers": {"x-token": "${secrets.token}"}}
    site.define(
        secrets={"token": "env:PIPELINE_TOKEN", "pin": "env:PIN"},
        nodes={
            "mark": {
                "transform": "map",
                "with": {"data": {"token": "${secrets.token}", "was": "${data}"}},
            },
            "say": {"tap": "log", "with": {"message": "${json(data)}"}},
            "call": {"tap": "http", "with": call, "on_error": {"retry": 0}},
        },
    )


async def let_an_agent_in(engine, client):
    """Gives the answers, what only its client may be told, and the ids for the other routes."""
    applicant = Applicant(engine, client)
    answers = [("POST", "/oauth/register", (await applicant.register()).text)]
    answers.append(("GET", "/oauth/authorize", str((await applicant.authorize()).headers)))
    approve = "/api/oauth/requests/<id>/approve"
    approved = await client.post(filled(approve, id=await applicant.ask()), json={"name": "bot"})
    code = query_of(approved.json()["redirect"])["code"]
    first = (await applicant.exchange(code)).json()
    second = (await applicant.refresh(first)).json()
    answers.append(("POST", approve, str(approved.headers)))
    answers.append(("POST", "/oauth/token", (await applicant.exchange(first["access_token"])).text))
    for token in (second["access_token"], second["refresh_token"], AGENT):
        call = {"name": "list_pipelines", "arguments": {token: token}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = {"authorization": f"Bearer {token}", "accept": "application/json"}
        assert token not in (await client.post("/mcp", json=body, headers=headers)).text
    told = [
        code,
        first["access_token"],
        second["access_token"],
        *second["refresh_token"].split("."),
    ]
    (grant,) = (await engine.perform("mcp_grants"))["grants"]
    return answers, told, {"/api/oauth": await applicant.ask(), "/api/mcp": grant["id"]}


async def write_as_an_agent(site, engine):
    """Gives the hash of a pipeline that waits for approval, and the id of a held proposal."""
    source = "pipo: 1\nname: written\ninput: {via: http}\noutput: {from: input, to: stdout}\n"
    await engine.perform("create_pipeline", {"pipeline": "written", "source": source, "by": "bot"})
    held = proposal_of(site) | {"apply": False}
    proposed = await engine.perform("ask", {"name": "test", "op": "propose", "args": held})
    approval = await engine.perform("approval", {"name": "written"})
    return approval["current_hash"], proposed["result"]["id"]


def proposal_of(site):
    source = site.file.read_text().replace("${json(data)}", "then ${json(data)}")
    return {"source": source, "base_version": 1, "reason": TOKEN}


def url_of(path, ids, **values):
    id = next((id for start, id in ids.items() if path.startswith(start)), "x")
    return filled(path, name="written" if "/approvals" in path else "test", id=id, **values)


def steps(site, url, *, code, packet, hash):
    """(method, path, body), so ordered that each finds something to answer with."""
    login = {"username": "ada", "password": PASSWORD}
    edited = site.file.read_text().replace("${json(data)}", "now ${json(data)}")
    bot = "/api/bots/telegram/<name>"
    one = "/api/pipelines/<name>"
    yield "POST", "/api/auth/setup", login | {"code": code, "email": "ada@example.org"}
    yield "POST", "/api/auth/login", login | {"password": NEW_PASSWORD}
    yield "POST", "/api/auth/login", {"username": PASSWORD, "password": PASSWORD}
    yield "POST", "/api/auth/login", login
    yield "POST", "/api/auth/password", {"current": PASSWORD, "password": NEW_PASSWORD}
    yield "POST", "/api/auth/email", {"email": "ada@example.org"}
    yield "POST", "/api/auth/test-mail", {}
    yield "POST", "/api/auth/forgot", {"login": "ada"}
    yield "POST", "/api/auth/reset", {"token": "t" * 43, "password": PASSWORD}
    yield "POST", "/api/auth/logout", {}
    yield "POST", "/api/auth/logout-all", {}
    yield "POST", bot, {"token": f"{BOT} !", "api": url}
    yield "POST", bot, {"token": BOT, "api": url}
    yield "POST", f"{bot}/test", {}
    yield "POST", "/api/settings/workspace", {"path": str(site.folder)}
    yield "POST", "/api/settings/agents", {"auto_approve": False}
    draft = {"file": str(site.file), "source": site.file.read_text()}
    yield "POST", "/api/builder/check", draft
    yield "POST", "/api/builder/save", draft | {"overwrite": True}
    yield "POST", "/api/builder/schema", {"file": str(site.file), "path": "a.json", "schema": {}}
    yield "POST", "/api/builder/samples", draft
    yield "POST", "/api/builder/test", draft | {"fixtures": [{"data": 1}]}
    yield "POST", "/api/attach", {}
    yield "POST", f"{one}/push", {"data": {TOKEN: TOKEN}, "source": TOKEN}
    yield "POST", f"{one}/push", {"data": 1, "input": TOKEN}
    yield "POST", f"{one}/trigger", {"input": TOKEN}
    yield "POST", f"{one}/ack", {"packet_id": TOKEN}
    yield "POST", f"{one}/resolve", {"ids": [packet], "action": "retry", "reason": TOKEN}
    yield "POST", f"{one}/packets/<packet_id>/fixture", {}
    yield "POST", f"{one}/rerun", {"from": "call", "all": True}
    yield "POST", f"{one}/pause", {"reason": TOKEN}
    yield "POST", f"{one}/proposals", proposal_of(site) | {"apply": False}
    yield "POST", f"{one}/proposals/<id>/reject", {"reason": TOKEN}
    yield "POST", f"{one}/proposals/<id>/apply", {}
    yield "POST", "/api/approvals/<name>/reject", {"reason": AGENT}
    yield "POST", "/api/approvals/<name>/approve", {"hash": hash}
    yield "POST", f"{one}/apply", {"source": edited, "reason": TOKEN}
    yield "POST", f"{one}/rollback", {"version": 1}
    yield "READS", None, None
    yield "POST", f"{one}/resume", {}
    yield "POST", f"{one}/dlq/replay", {"all": True}
    yield "POST", f"{one}/restart", {}
    yield "POST", f"{one}/drain", {}
    yield "POST", f"{one}/stop", {}
    yield "READS", None, None
    yield "POST", f"{one}/start", {}
    yield "POST", "/api/pipelines", {"file": str(site.file)}
    yield "POST", f"{one}/dlq/purge", {"ids": [TOKEN]}
    yield "POST", f"{bot}/delete", {}
    yield "POST", "/api/oauth/requests/<id>/approve", {"name": "bot", AGENT: AGENT}
    yield "POST", "/api/oauth/requests/<id>/deny", {}
    yield "KEPT", None, None
    yield "POST", "/api/mcp/grants/<id>/revoke", {}


QUERIES = {
    "/api/pipelines/<name>/diff": {"from": 1, "to": 2},
    "/api/events": {"pipeline": "test", "after": 0, "limit": 1000},
    "/events": {"pipeline": "test", "after": 0},
}


async def read_everything(client, paths, packet, ids):
    file = {"file": (await client.get("/api/pipelines/test")).json()["file"]}
    queries = QUERIES | {"/api/builder/schema": file | {"path": "a.json"}}
    queries |= dict.fromkeys(("/api/builder/open", "/api/builder/disk"), file)
    for path in paths:
        url = url_of(path, ids, packet_id=packet, version="2").replace("<path:file>", "main.js")
        asked = client.stream("GET", url, params=queries.get(path), follow_redirects=True)
        async with asked as response:
            assert response.status_code == 200, (path, await response.aread())
            text = ""
            async for part in response.aiter_text():
                text += part
                if path == "/events" and "version.applied" in text:
                    break
            yield path, f"{response.headers}{text}"


async def test_no_secret_is_in_any_answer_log_or_journal(site, monkeypatch):
    variables = {"PIPELINE_TOKEN": TOKEN, "MAIL_PASSWORD": MAIL, "HOME": str(site.folder)}
    variables |= {"PIN": PIN, "SCRAPER": SCRAPER, "AGENT": AGENT}
    variables["PATH"] = str(site.folder)  # so that no real coding agent is asked if it is ready
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    use_keyring(monkeypatch, NO_KEYRING["PYTHON_KEYRING_BACKEND"])
    async with serving(echo) as server, careless_mail_server() as (port, heard):
        mail = {"host": "127.0.0.1", "port": port, "secure": "none", "from": "pipo@example.org"}
        mail |= {"user": "pipo", "password": "env:MAIL_PASSWORD"}
        mcp = {"tokens": [{"name": "static", "token": "env:AGENT"}]}
        site.configure(mail=mail, metrics_token="env:SCRAPER", mcp=mcp, workspace=str(site.folder))
        define(site, server.url)
        async with owned(site) as (engine, client):
            await engine.perform("start_file", {"file": str(site.file)})
            sent = await client.post("/in/test", json={"echo": TOKEN, "pin": PIN})
            packet = sent.json()["packet_id"]
            scraped = await client.get("/metrics", headers={"authorization": f"Bearer {SCRAPER}"})
            assert scraped.status_code == 200
            await until(lambda: site.states() == ["dead_lettered"])
            code = (await engine.perform("owner_setup"))["setup_code"]
            routes = served_routes(engine)
            reads = [path for method, path in routes if method == "GET"]
            reads.remove("/oauth/authorize")
            answers, told, ids = await let_an_agent_in(engine, client)
            hash, ids["/api/pipelines"] = await write_as_an_agent(site, engine)
            for method, path, body in steps(site, server.url, code=code, packet=packet, hash=hash):
                if method == "READS":
                    answers += [
                        ("GET", *each) async for each in read_everything(client, reads, packet, ids)
                    ]
                elif method == "KEPT":
                    grants = (site.home / "mcp-grants.json").read_text()
                else:
                    response = await client.post(url_of(path, ids, packet_id=packet), json=body)
                    assert response.status_code != 500, (path, response.text)
                    answers.append((method, path, f"{response.headers}{response.text}"))
            for path in ("/api/engine/restart", "/api/engine/stop"):
                answers.append(("POST", path, (await client.post(path)).text))

    assert {answer[:2] for answer in answers} == {each for each in routes if each[0] != "HEAD"}
    # Each secret was really used, and really came back.
    assert any(request.headers.get("x-token") == TOKEN for request in server.requests)
    assert any(BOT in request.target for request in server.requests)
    assert any(line.upper().startswith(b"AUTH") for line in heard)
    assert any('"echo":"***"' in text for _, _, text in answers)

    kept = [site.log_file, *site.home.glob("logs/*"), *site.home.glob("pipelines/*/journal.db*")]
    kept.append(site.folder / "fixtures" / f"{packet}.json")
    assert {site.journal, site.home / "logs" / "test.log"} < set(kept)
    texts = [(f"{method} {path}", text) for method, path, text in answers]
    texts += [(file.name, file.read_bytes().decode("latin-1")) for file in kept]
    texts.append(("mcp-grants.json", grants))
    secrets = [AGENT, *told, TOKEN, MAIL, SCRAPER, BOT.partition(":")[2]]
    secrets += [PASSWORD, NEW_PASSWORD, read_key(site.at)]
    found = {
        (where, secret)
        for where, text in texts
        for secret in secrets
        if any(spelling in text for spelling in spellings(secret))
    }
    assert not found
    assert not [where for where, text in texts if PIN in text and "journal.db" not in where]
