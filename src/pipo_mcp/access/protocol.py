"""Registration, authorization and tokens: the SDK's handlers, over Pipo's clients and grants.

The SDK reads and checks the requests, PKCE included. Added here is what it leaves to a provider
or lacks: the resource indicator, `iss` on errors, and the detection of reuse.
"""

import re
from collections.abc import Mapping
from typing import Any

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import (
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import DEFAULT_GRANT_TYPES, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from pipo_engine.access.guard import Guard
from pipo_engine.engine import Engine
from pipo_mcp.access.agents import SCOPES, highest_of
from pipo_mcp.access.clients import Clients
from pipo_mcp.access.consents import Consents, Login, sender_of, with_query
from pipo_mcp.access.grants import Grants
from pipo_mcp.access.records import ACCESS_S, Tokens

__all__ = ["Exchange"]

_CHALLENGE = re.compile("[A-Za-z0-9_-]{43}")
_LONGEST_STATE = 2000
_NOT_REGISTERED = """This client is not registered with this Pipo engine, or not for this address.
Clear its saved login, or remove Pipo from it and add it again.
"""


class _Registered(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """A client may ask for anything, since the owner decides."""
        return (requested_scope or "").split()


class Exchange:
    """One request. It is also the provider that the SDK's handlers call back."""

    def __init__(
        self, engine: Engine, scope: Mapping[str, Any], headers: Mapping[str, str], body: bytes
    ) -> None:
        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": body}

        self._request = Request(dict(scope), receive)
        self._sites = engine.part(Guard).sites
        self._issuer = self._sites.origin_of(headers)
        self._sender = sender_of(headers, issuer=self._issuer)
        self._clients = engine.part(Clients)
        self._consents = engine.part(Consents)
        self._grants = engine.part(Grants)
        self._wakefulness = engine.wakefulness
        self._provider: Any = self  # it has only the part of the protocol that these three use

    async def answer_register(self) -> Response:
        options = ClientRegistrationOptions(enabled=True)
        return await RegistrationHandler(self._provider, options).handle(self._request)

    async def answer_authorize(self) -> Response:
        # First here, since the handler would swallow what this raises for a damaged file.
        self._clients.find(self._request.query_params.get("client_id", ""))
        self._request.scope["method"] = "GET"  # it takes a HEAD for a POST
        response = await AuthorizationHandler(self._provider).handle(self._request)
        if not (location := response.headers.get("location")):
            return PlainTextResponse(_NOT_REGISTERED, 400)
        if "#" not in location:  # an error, on its way to the client
            response.headers["location"] = with_query(location, iss=self._issuer)
        return response

    async def answer_token(self) -> Response:
        try:
            form = await self._request.form()
        except (HTTPException, MultiPartException):
            return _refusal("invalid_request", "the body is not a form")
        if len(form.multi_items()) != len(form):
            return _refusal("invalid_request", "a parameter is given more than once")
        if not self._is_ours(str(form.get("resource", ""))):
            return _refusal("invalid_target", self._only_resource)
        handler = TokenHandler(self._provider, ClientAuthenticator(self._provider))
        response: Response = await handler.handle(self._request)
        return response

    async def register_client(self, info: OAuthClientInformationFull) -> None:
        """The SDK answers with `info`, and a server may replace whatever a client asks for."""
        try:
            uris = [str(AnyUrl(str(uri))) for uri in info.redirect_uris or ()]
            client = self._clients.register(info.client_name, uris)
        except ValueError as error:
            raise RegistrationError("invalid_redirect_uri", str(error)) from None
        info.client_id, info.client_name = client.id, client.name
        info.client_secret = info.client_secret_expires_at = None
        info.token_endpoint_auth_method = "none"
        info.grant_types, info.response_types = list(DEFAULT_GRANT_TYPES), ["code"]
        self._wakefulness.stir()

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        if not (client := self._clients.find(client_id)):
            return None
        uris = [AnyUrl(uri) for uri in client.redirect_uris]
        return _Registered(
            client_id=client.id, redirect_uris=uris, token_endpoint_auth_method="none"
        )

    async def authorize(self, info: OAuthClientInformationFull, asked: AuthorizationParams) -> str:
        if not _CHALLENGE.fullmatch(asked.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge is not an S256 challenge")
        if len(asked.state or "") > _LONGEST_STATE:
            raise AuthorizeError("invalid_request", f"state has over {_LONGEST_STATE} characters")
        if not self._is_ours(asked.resource):
            raise AuthorizeError("invalid_target", self._only_resource)
        client = self._clients.find(info.client_id)
        assert client
        login = Login(
            client=client,
            sender=self._sender,
            issuer=self._issuer,
            redirect_uri=str(asked.redirect_uri),
            state=asked.state,
            code_challenge=asked.code_challenge,
            scope=highest_of(asked.scopes or ()) or "read",
        )
        if not self._consents.take_in(login):
            why = "too many clients wait for the owner; each gives up after 10 minutes"
            raise AuthorizeError("temporarily_unavailable", why)
        return f"{self._issuer}/ui/#/connect/{login.id}"

    async def load_authorization_code(self, _: object, code: str) -> AuthorizationCode | None:
        if not (approval := self._consents.approval_of(code)):
            return None
        login = approval.login
        form = await self._request.form()
        return AuthorizationCode(
            code=code,
            scopes=[approval.grant.scope],
            expires_at=approval.expires_at / 1000,
            client_id=login.client.id,
            code_challenge=login.code_challenge,
            redirect_uri=AnyUrl(login.redirect_uri),
            # OAuth 2.1 lets a client leave it out here. One that is given must match.
            redirect_uri_provided_explicitly="redirect_uri" in form,
        )

    async def exchange_authorization_code(self, _: object, code: AuthorizationCode) -> OAuthToken:
        """The verifier has passed, so someone who merely saw the code cannot end the grant."""
        if not (approval := self._consents.approval_of(code.code)):
            raise TokenError("invalid_grant", "the code has expired")
        if approval.is_spent:
            await self._grants.revoke(approval.grant.id, why="its code was used twice")
            raise TokenError("invalid_grant", "the code was used before, so its grant has ended")
        approval.is_spent = True
        tokens = await self._grants.begin(approval.grant)
        approval.is_stored = True
        return self._issued(tokens)

    async def load_refresh_token(self, _: object, token: str) -> RefreshToken | None:
        if not (grant := self._grants.refreshed_by(token)):
            return None
        # Some clients repeat what they first asked for. They get no more than they were granted.
        asked = str((await self._request.form()).get("scope", "")).split()
        return RefreshToken(token=token, client_id=grant.client_id, scopes=[*SCOPES, *asked])

    async def exchange_refresh_token(
        self, _: object, given: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        if not (tokens := await self._grants.refresh(given.token, highest_of(scopes))):
            raise TokenError("invalid_grant", "the token was used before, or its grant has ended")
        return self._issued(tokens)

    @property
    def _only_resource(self) -> str:
        return f"the only resource here is {self._issuer}/mcp"

    def _is_ours(self, resource: str | None) -> bool:
        origin, path, rest = (resource or "").rstrip("/").rpartition("/mcp")
        is_own = origin.lower() == self._issuer or self._sites.is_own(origin)
        return not resource or bool(is_own and path and not rest)

    def _issued(self, tokens: Tokens) -> OAuthToken:
        self._wakefulness.stir()
        return OAuthToken(
            access_token=tokens.access,
            refresh_token=tokens.refresh,
            expires_in=ACCESS_S,
            scope=tokens.scope,
        )


def _refusal(error: str, description: str) -> Response:
    return JSONResponse({"error": error, "error_description": description}, 400)
