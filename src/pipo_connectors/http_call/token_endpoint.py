"""Ask an OAuth2 token endpoint for an access token, as RFC 6749 lays down."""

import re
from contextlib import suppress
from urllib.parse import quote_plus

import attrs

from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.failures import FailureType, StepError
from pipo_connectors.http_call.contents import basic_authorization, encode_form
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, as_text, read_json
from pipo_lang.wording import clipped

__all__ = ["Client", "Issued", "TokenEndpoint"]

_LARGEST_ANSWER = 1 << 20
_TOKEN = re.compile(r"[\x21-\x7e]+")
_SECONDS = re.compile(r"[0-9]{1,12}(\.[0-9]+)?")
_HINT = "check the settings in auth.oauth2"


@attrs.frozen
class Client:
    token_url: str
    client_id: str
    client_secret: str
    scope: str
    refresh_token: str  # as configured

    @classmethod
    def of(cls, rendered: dict[str, Value]) -> "Client":
        if isinstance(scope := rendered.get("scope"), list):
            rendered = rendered | {"scope": " ".join(map(as_text, scope))}
        return cls(*(as_text(rendered.get(field.name)) for field in attrs.fields(cls)))


@attrs.frozen
class Issued:
    access_token: str
    lasts_ms: float
    refresh_token: str | None


class TokenEndpoint:
    """Servers differ in where they want the client's secret, so it remembers what worked."""

    def __init__(self) -> None:
        self._wants_basic: bool | None = None

    async def ask(self, web: Web, client: Client, refresh_token: str, seconds: float) -> Issued:
        """No packet is to blame if this fails, so every failure counts as an outage."""
        try:
            for as_basic in self._ways(client):
                answer = await web.fetch(_request(client, refresh_token, as_basic, seconds))
                if answer.is_success:
                    self._wants_basic = as_basic
                if answer.status not in (400, 401, 403) or _error_in(answer) == "invalid_grant":
                    break
        except StepError as error:
            type_: FailureType = "timeout" if error.type == "timeout" else "connection"
            hint = error.hint if error.type == "connection" else _HINT
            message = f"no OAuth2 token: {error.message}"
            raise StepError(type_, message, hint=hint, also=("oauth2",)) from None
        return _issued(answer)

    def _ways(self, client: Client) -> tuple[bool, ...]:
        if not client.client_secret:
            return (False,)
        return (True, False) if self._wants_basic is None else (self._wants_basic,)


def _request(client: Client, refresh_token: str, as_basic: bool, seconds: float) -> Request:
    fields = {
        "grant_type": "refresh_token" if refresh_token else "client_credentials",
        "refresh_token": refresh_token,
        "scope": client.scope,
    }
    headers = {"accept": "application/json"}
    if as_basic:
        headers["authorization"] = basic_authorization(
            quote_plus(client.client_id), quote_plus(client.client_secret)
        )
    else:
        fields |= {"client_id": client.client_id, "client_secret": client.client_secret}
    body, headers["content-type"] = encode_form({k: v for k, v in fields.items() if v})
    return Request(
        method="POST",
        url=client.token_url,
        headers=headers,
        body=body,
        timeout=seconds,
        max_body=_LARGEST_ANSWER,
    )


def _issued(answer: Answer) -> Issued:
    fields = _fields(answer)
    token, rotated = fields.get("access_token"), fields.get("refresh_token")
    if not (answer.is_success and isinstance(token, str) and _TOKEN.fullmatch(token)):
        raise _refusal(answer)
    lasts = as_text(fields.get("expires_in"))  # some servers send it as text
    return Issued(
        token,
        (float(lasts) * 1000 if _SECONDS.fullmatch(lasts) else 0) or float("inf"),
        rotated if rotated and isinstance(rotated, str) else None,
    )


def _refusal(answer: Answer) -> StepError:
    # Never the whole body: it may hold a token that nothing has masked yet.
    code = _error_in(answer)
    said = ": ".join(filter(None, [code, as_text(_fields(answer).get("error_description"))]))
    ending = f": {clipped(said, 200)}" if said else " with no access token"
    hint = answer.unfollowed or _HINT
    if code == "invalid_grant":
        hint = "authorise the client again, and put the new token in auth.oauth2.refresh_token"
    return StepError(
        "connection",
        f"no OAuth2 token: {answer.request} answered {answer.status}{ending}",
        hint=hint,
        retry_after=answer.retry_after,
        also=("oauth2",),
    )


def _error_in(answer: Answer) -> str:
    return as_text(_fields(answer).get("error"))


def _fields(answer: Answer) -> dict[str, Value]:
    with suppress(PipoError):
        if isinstance(fields := read_json(answer.body), dict):
            return fields
    return {}
