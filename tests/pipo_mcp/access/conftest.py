import json

import pytest


@pytest.fixture
def whoami(monkeypatch):
    """Have /mcp answer with the agent that was let in. Gives a function that asks, with a token."""

    async def answer(server, scope, receive, send, agent):
        pipelines = None if agent.pipelines is None else sorted(agent.pipelines)
        body = json.dumps([agent.name, agent.scope, pipelines]).encode()
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": body})

    async def ask(client, token):
        token = token if isinstance(token, str) else token["access_token"]
        response = await client.post("/mcp", json={}, headers={"authorization": f"Bearer {token}"})
        return response.json() if response.is_success else response.status_code

    monkeypatch.setattr("pipo_mcp.server.Server.answer", answer)
    return ask
