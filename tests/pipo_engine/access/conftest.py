from contextlib import asynccontextmanager

import argon2
import pytest

from pipo_engine.access.account import Account
from pipo_engine.access.files import OwnerFiles
from pipo_runner.live.waiting import now_ms

PASSWORD = "the first password"


@pytest.fixture
def account(site):
    """The owner ada. Her hash is a cheap one, so that guessing at it takes no time."""
    account = Account(OwnerFiles(site.at))
    cheap = argon2.PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
    account.reset("ada", cheap.hash(PASSWORD), now_ms())
    return account


class Browser:
    """Cookies of its own, over a client that it shares."""

    def __init__(self, client, cookies=()):
        self._client = client
        self.cookies = dict(cookies)

    def another(self, **cookies):
        return Browser(self._client, cookies)

    async def send(self, method, path, body=None, headers=None):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = {"cookie": cookie} | (headers or {})
        response = await self._client.request(method, path, json=body, headers=headers)
        for header in response.headers.get_list("set-cookie"):
            name, _, value = header.partition(";")[0].partition("=")
            self.cookies[name] = value
        return response

    async def post(self, route, headers=None, **body):
        return await self.send("POST", f"/api/auth/{route}", body, headers)

    async def outcome(self, route, headers=None, **body):
        response = await self.post(route, headers, **body)
        return response.json().get("code", response.status_code)

    async def log_in(self, password=PASSWORD, username="ada", headers=None):
        return await self.outcome("login", headers, username=username, password=password)

    async def state(self, **headers):
        response = await self.send("GET", "/api/auth", headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    async def access(self, **headers):
        """200, or the code with which a guarded route refuses it."""
        response = await self.send("GET", "/api/engine", headers=headers)
        return response.json().get("code", response.status_code)


@pytest.fixture
def visit(site):
    """Runs the engine, and gives it with a `Browser`."""

    @asynccontextmanager
    async def visit(**environ):
        async with site.engine(**environ) as (engine, client):
            client.headers.pop("authorization", None)
            yield engine, Browser(client)

    return visit


@pytest.fixture
def bearer(site):
    return lambda: {"authorization": f"Bearer {(site.home / 'engine.key').read_text().strip()}"}
