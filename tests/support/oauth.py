"""Both sides of an OAuth login: a client, and the owner who consents."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlsplit

import httpx
from mcp.client.oauth import BrowserAuth

from pipo_engine.access.key import read_key

CALLBACK = "http://127.0.0.1:1/callback"  # never visited
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:43]


def consenting(site, client_name="Test client", **terms):
    """The SDK's OAuth client, as `auth=`, with an owner at its browser who approves.

    The terms are `name`, `scope` and `pipelines`. The engine may be in any process.
    """

    async def browse(url):
        async with httpx.AsyncClient(verify=False, trust_env=False, timeout=30) as browser:
            page = (await browser.get(url, follow_redirects=True)).url
            request = page.join(f"/api/oauth/requests/{page.fragment.removeprefix('/connect/')}")
            request = str(request.copy_with(fragment=None))
            owner = {"authorization": f"Bearer {read_key(site.at)}"}
            shown = (await browser.get(request, headers=owner)).raise_for_status().json()
            body = {"name": shown["suggested_name"]} | terms
            approved = await browser.post(f"{request}/approve", json=body, headers=owner)
            await browser.get(approved.raise_for_status().json()["redirect"])

    return BrowserAuth(client_name, open_url=browse)


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def _given(fields):
    return {key: value for key, value in fields.items() if value is not None}


class Applicant:
    """A client that takes one step at a time, so that a test can change any. None omits a field."""

    def __init__(self, engine, http, *, headers=None):
        self.engine, self.http, self.headers = engine, http, headers or {}
        self.id, self.callback = None, CALLBACK

    async def register(self, **metadata):
        usual = {"client_name": "Test client", "redirect_uris": [CALLBACK]}
        response = await self.http.post(
            "/oauth/register", json=usual | metadata, headers=self.headers
        )
        if response.is_success:
            self.id, self.callback = (
                response.json()["client_id"],
                response.json()["redirect_uris"][0],
            )
        return response

    async def authorize(self, **fields):
        if not self.id:
            await self.register()
        usual = {"client_id": self.id, "redirect_uri": self.callback, "response_type": "code"}
        usual |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "a b&c#d"}
        return await self.http.get(
            "/oauth/authorize", params=_given(usual | fields), headers=self.headers
        )

    async def ask(self, **fields):
        """The id of the request that now waits."""
        return (await self.authorize(**fields)).headers["location"].split("/ui/#/connect/")[1]

    async def approved_code(self, **terms):
        id = await self.ask()
        name = (await self.engine.perform("oauth_request", {"id": id}))["suggested_name"]
        approved = await self.engine.perform("approve_client", {"id": id, "name": name} | terms)
        return query_of(approved["redirect"])["code"]

    async def exchange(self, code, **fields):
        usual = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.callback}
        return await self._post_form({"grant_type": "authorization_code"} | usual | fields)

    async def refresh(self, tokens, **fields):
        usual = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return await self._post_form(usual | fields)

    async def log_in(self, **terms):
        return (await self.exchange(await self.approved_code(**terms))).raise_for_status().json()

    async def _post_form(self, fields):
        headers = self.headers | {"content-type": "application/x-www-form-urlencoded"}
        data = _given({"client_id": self.id} | fields)
        return await self.http.post("/oauth/token", data=data, headers=headers)
