"""Call an engine's tools as an agent does, and hold every answer to its tool's schema."""

import json
from contextlib import contextmanager

import httpx
import jsonschema_rs

from tests.support.process import wait_for

VERSION = "2025-11-25"


def token_of(label):
    return f"token-of-{label}-0123456789"


@contextmanager
def serving(site, agents, *, env=None, **mcp):
    """A `pipod` with a static token for each of `agents`, by name. Gives a `Caller` for each."""
    variables = {f"MCP_TOKEN_{n}": token_of(name) for n, name in enumerate(agents)}
    tokens = [
        {"name": name, "token": f"env:{variable}", **agents[name]}
        for name, variable in zip(agents, variables, strict=True)
    ]
    site.configure(mcp={"tokens": tokens, **mcp}, workspace=str(site.folder))
    try:
        with (
            site.pipod(**variables, **env or {}) as pipod,
            httpx.Client(base_url=pipod.url, verify=False, trust_env=False, timeout=30) as client,
        ):
            yield {name: Caller(client, token_of(name)) for name in agents}
    finally:
        site.kill_everything()


class Caller:
    """Plain JSON-RPC, so that a test sees the very bytes that an agent gets."""

    def __init__(self, client, token):
        self.client = client
        self.token = token
        self.heard = []
        self._validators = {}

    def rpc(self, method, **params):
        headers = {
            "authorization": f"Bearer {self.token}",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": VERSION,
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        response = self.client.post("/mcp", json=request, headers=headers)
        assert response.status_code == 200, response.text
        self.heard.append(response.text)
        return response.json()

    def tools(self):
        return {tool["name"]: tool for tool in self.rpc("tools/list")["result"]["tools"]}

    def attempt(self, tool, /, **args):
        """The error's code or None, and the answer."""
        self._validators = self._validators or {
            name: jsonschema_rs.Draft202012Validator(each["outputSchema"])
            for name, each in self.tools().items()
        }
        arguments = {key.rstrip("_"): value for key, value in args.items()}
        result = self.rpc("tools/call", name=tool, arguments=arguments)["result"]
        (content,) = result["content"]
        answer = json.loads(content["text"])
        if result.get("isError"):
            assert all(answer[key] for key in ("error", "hint", "code")), answer
            return answer["code"], answer
        assert result["structuredContent"] == answer
        self._validators[tool].validate(answer)
        return None, answer

    def __call__(self, tool, /, **args):
        code, answer = self.attempt(tool, **args)
        assert code is None, answer
        return answer

    def refused(self, tool, /, **args):
        code, answer = self.attempt(tool, **args)
        assert code, answer
        return answer

    def settled(self, pipeline, data, state):
        """Push a packet, and wait until it is in that state. Gives its id."""
        id = self("push", pipeline=pipeline, data=data)["packet_id"]

        def has_arrived():
            listed = self("inspect_packet", pipeline=pipeline, state=state)["packets"]
            return id in [each["packet_id"] for each in listed]

        wait_for(has_arrived)
        return id
