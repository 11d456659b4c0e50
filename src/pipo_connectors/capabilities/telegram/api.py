"""Call the Bot API, and explain its refusals. A token is in every URL, so no error names one."""

from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.failures import StepError
from pipo_lang.values import Value, write_json
from pipo_lang.wording import clipped

__all__ = ["FILE_TIMEOUT_S", "TIMEOUT_S", "BotApi", "as_json"]

Result = TypeVar("Result")

TIMEOUT_S = 30
FILE_TIMEOUT_S = 300
_LARGEST_ANSWER = 25 << 20
_TOO_MANY = 429
_RETRIES = 3
_LONGEST_WAIT_S = 60  # a longer wait is the error policy's, where it holds no worker
_LATER = "set on_error.retry to try again later"
_BAD_TOKEN = "Telegram does not know this token; get the bot's current one from @BotFather"
_HINTS = {
    "webhook": "this bot has a webhook; remove it with the Bot API's deleteWebhook",
    "other getUpdates": "another program or home reads this bot; stop it, or use another bot",
    "chat not found": "check with.chat_id; a person must write to the bot before it can answer",
    "parse entities": "the text is not valid in its parse_mode; escape what is not markup",
}
_HINTS_BY_STATUS = {
    400: "check the step's settings against this packet",
    401: _BAD_TOKEN,
    403: "the bot is blocked, or may not write in that chat",
    404: f"{_BAD_TOKEN}, and check any `api` in bots.json",
}


class _Parameters(msgspec.Struct):
    retry_after: float | None = None
    migrate_to_chat_id: int | None = None


class _Envelope(msgspec.Struct):
    ok: bool
    result: Any = None
    description: str = ""
    parameters: _Parameters = msgspec.field(default_factory=_Parameters)


def as_json(fields: dict[str, Value]) -> tuple[str, bytes]:
    return "application/json", write_json(fields).encode()


class BotApi:
    def __init__(self, web: Web, clock: Clock, *, address: str, token: str) -> None:
        self.bot_id = token.partition(":")[0]
        self._web = web
        self._clock = clock
        self._methods = f"{address.rstrip('/')}/bot{token}"
        self._files = f"{address.rstrip('/')}/file/bot{token}"

    async def call(
        self,
        method: str,
        content: tuple[str, bytes],
        result: type[Result],
        *,
        timeout_s: float = TIMEOUT_S,
    ) -> Result:
        """`content` is a media type and a body. Raises `StepError`."""
        request = Request(
            method="POST",
            url=f"{self._methods}/{method}",
            headers={"content-type": content[0]},
            body=content[1],
            timeout=timeout_s,
            max_body=_LARGEST_ANSWER,
        )
        envelope = _envelope_of(await self._fetch(request, method))
        try:
            return msgspec.convert(envelope.result if envelope.ok else None, result)
        except msgspec.ValidationError:
            raise StepError(
                "decode",
                f"the answer to Telegram's {method} is not the Bot API's",
                hint="check the bot's `api` in bots.json, and any proxy",
            ) from None

    async def file(self, path: str, *, at_most: int) -> bytes:
        url = f"{self._files}/{quote(path)}"
        request = Request(url=url, timeout=FILE_TIMEOUT_S, max_body=at_most)
        return (await self._fetch(request, "download")).body

    async def _fetch(self, request: Request, what: str) -> Answer:
        retries = 0
        while True:
            try:
                answer = await self._web.fetch(request)
            except StepError as error:
                message = error.message.replace(str(request), f"Telegram's {what}")
                # The web's own hints name settings that a Telegram step lacks.
                hint = "check the way to Telegram" if "with." in error.hint else error.hint
                raise StepError(error.code, message, hint=hint) from None  # type: ignore[arg-type]
            if answer.is_success:
                return answer
            refusal = _refusal(answer, what)
            wait_s = 1 if refusal.retry_after is None else refusal.retry_after
            if answer.status != _TOO_MANY or retries == _RETRIES or wait_s > _LONGEST_WAIT_S:
                raise refusal
            retries += 1
            await self._clock.sleep(wait_s * 1000)


def _envelope_of(answer: Answer) -> _Envelope:
    try:
        return msgspec.json.decode(answer.body, type=_Envelope)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return _Envelope(ok=False)


def _refusal(answer: Answer, what: str) -> StepError:
    envelope = _envelope_of(answer)
    said, parameters = clipped(envelope.description, 300), envelope.parameters
    hints = (hint for words, hint in _HINTS.items() if words in said)
    hint = next(hints, _HINTS_BY_STATUS.get(answer.status, _LATER))
    if parameters.migrate_to_chat_id:
        hint = f"the group has a new id: use {parameters.migrate_to_chat_id}"
    return StepError(
        "status",
        f"Telegram's {what} answered {answer.status}" + (f": {said}" if said else ""),
        hint=hint,
        status=answer.status,
        retry_after=answer.retry_after
        if parameters.retry_after is None
        else parameters.retry_after,
    )
